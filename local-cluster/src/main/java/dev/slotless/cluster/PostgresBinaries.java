package dev.slotless.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** PostgreSQL's programs, embedded or installed, and how to run them as a user that they accept. */
public final class PostgresBinaries {
    /** The environment variable that names the {@code bin} directory of an installed PostgreSQL. */
    public static final String SETTING = "SLOTLESS_POSTGRES_BIN";

    private static final int USER = ClusterException.call("create a temporary file", PostgresBinaries::currentUser);
    private static final int NOBODY = 65534;

    private final Path bin;

    private PostgresBinaries(Path bin) {
        this.bin = bin;
    }

    /** Those that {@link #SETTING} names, or else the embedded ones. */
    public static PostgresBinaries configured() {
        String setting = System.getenv(SETTING);
        return setting == null || setting.isBlank() ? embedded() : installed(Path.of(setting.strip()));
    }

    public static PostgresBinaries installed(Path bin) {
        for (String program : List.of("initdb", "postgres")) {
            if (!Files.isExecutable(bin.resolve(program))) {
                throw new ClusterException(
                        bin + " has no " + program
                                + " program. Name the bin directory of a PostgreSQL server, such as /usr/lib/postgresql/17/bin.");
            }
        }
        return new PostgresBinaries(bin.toAbsolutePath());
    }

    /** Unpacked once, outside the checkout, which the user that PostgreSQL runs as may be unable to read. */
    private static synchronized PostgresBinaries embedded() {
        Path jar = Checkout.postgresJar();
        String name = "slotless-" + USER + "-" + jar.getFileName().toString().replace(".jar", "");
        Path home = Path.of(System.getProperty("java.io.tmpdir"), name);
        ClusterException.run("unpack " + jar + " to " + home, () -> {
            if (!Files.exists(home)) {
                unpack(jar, home);
            }
            if (owner(home) != USER) {
                throw new ClusterException(home + " belongs to another user, so its programs are not run. Delete it.");
            }
        });
        return installed(home.resolve("bin"));
    }

    private static void unpack(Path jar, Path home) throws IOException {
        Path partial = Files.createTempDirectory("slotless-unpacking-");
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            ZipEntry archive = zip.stream()
                    .filter(entry -> entry.getName().endsWith(".txz"))
                    .findFirst()
                    .orElseThrow(() -> new IOException("it holds no .txz archive"));
            FileTrees.untar(zip.getInputStream(archive), partial);
            Files.move(partial, home);
        } catch (IOException e) {
            // Another JVM may have unpacked it meanwhile.
            if (!Files.exists(home)) {
                throw e;
            }
        } finally {
            FileTrees.delete(partial);
        }
    }

    Path bin() {
        return bin;
    }

    ProcessBuilder command(Path directory, String program, List<String> arguments) {
        return unprivileged(directory, bin.resolve(program), arguments);
    }

    /** PostgreSQL and PgBouncer refuse to run as root, so root runs them as nobody. */
    static ProcessBuilder unprivileged(Path directory, Path program, List<String> arguments) {
        List<String> command = new ArrayList<>();
        if (USER == 0) {
            command.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        command.add(program.toString());
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        return builder;
    }

    /** Gives a file to the user that PostgreSQL runs as. */
    static Path handOver(Path file) throws IOException {
        return USER == 0 ? Files.setAttribute(file, "unix:uid", NOBODY) : file;
    }

    /** Asks the file system, since a user in a container often has no entry in the password file. */
    private static int currentUser() throws IOException {
        Path probe = Files.createTempFile("slotless-", null);
        try {
            return owner(probe);
        } finally {
            Files.delete(probe);
        }
    }

    private static int owner(Path file) throws IOException {
        return (Integer) Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS);
    }
}
