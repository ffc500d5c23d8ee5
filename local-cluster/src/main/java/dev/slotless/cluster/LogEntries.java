package dev.slotless.cluster;

import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The entries of a growing log, each by its first line. Only what is new is read, since tests ask several times a second. */
final class LogEntries {
    private final Path log;
    private final List<String> lines = new ArrayList<>();
    private long bytesRead;

    LogEntries(Path log) {
        this.log = log;
    }

    synchronized List<String> containing(String text) {
        ClusterException.run("read " + log, () -> {
            try (InputStream in = Files.newInputStream(log)) {
                in.skipNBytes(bytesRead);
                addWholeLines(in.readAllBytes());
            }
        });
        return lines.stream().filter(line -> line.contains(text)).toList();
    }

    private void addWholeLines(byte[] bytes) {
        int length = bytes.length;
        while (length > 0 && bytes[length - 1] != '\n') {
            length--;
        }
        bytesRead += length;
        // An entry begins with its time.
        new String(bytes, 0, length, StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.isEmpty() && Character.isDigit(line.charAt(0)))
                .forEach(lines::add);
    }
}
