package dev.slotless.it.sink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.slotless.it.harness.Tap;
import dev.slotless.it.harness.TestDatabase;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** Passes connections on to a database, and hangs up on a client at a chosen statement without telling the server. */
final class CuttingProxy implements AutoCloseable {
    private record Cut(String statement, boolean delivered) {}

    private final Tap tap;
    private final AtomicReference<Cut> next = new AtomicReference<>();
    private final TestDatabase database;

    CuttingProxy(TestDatabase database) throws IOException {
        this.database = database;
        tap = new Tap(
                database.server().port(),
                (client, server) -> List.of(
                        () -> server.getInputStream().transferTo(client.getOutputStream()),
                        () -> forward(client, server)));
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + tap.port() + "/" + database.name() + "?sslmode=disable";
    }

    /** Cuts once, at this statement of the next transaction that inserts into a table of {@code public}. */
    void cutAt(String statement, boolean delivered) {
        next.set(new Cut(statement, delivered));
    }

    boolean hasCut() {
        return next.get() == null;
    }

    private Void forward(Socket client, Socket server) throws IOException {
        byte[] buffer = new byte[65536];
        boolean writing = false;
        for (int size; (size = client.getInputStream().read(buffer)) > 0; ) {
            String text = new String(buffer, 0, size, ISO_8859_1);
            writing = text.contains("INSERT INTO \"public\"") || (writing && !text.contains("BEGIN"));
            Cut cut = next.get();
            if (writing && cut != null && text.contains(cut.statement())) {
                next.set(null);
                client.close();
                server.getOutputStream().write(buffer, 0, cut.delivered() ? size : 0);
                return null;
            }
            server.getOutputStream().write(buffer, 0, size);
        }
        server.close();
        return null;
    }

    @Override
    public void close() throws IOException {
        tap.close();
    }
}
