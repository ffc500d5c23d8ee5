package dev.slotless.it.sink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.slotless.it.harness.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** Passes connections on to a database, and hangs up on a client at a chosen statement without telling the server. */
final class CuttingProxy implements AutoCloseable {
    private record Cut(String statement, boolean delivered) {}

    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final AtomicReference<Cut> next = new AtomicReference<>();
    private final TestDatabase database;

    CuttingProxy(TestDatabase database) throws IOException {
        this.database = database;
        untilClosed(this::accept);
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + listener.getLocalPort() + "/" + database.name() + "?sslmode=disable";
    }

    /** Cuts once, at this statement of the next transaction that inserts into a table of {@code public}. */
    void cutAt(String statement, boolean delivered) {
        next.set(new Cut(statement, delivered));
    }

    boolean hasCut() {
        return next.get() == null;
    }

    private Void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            Socket server =
                    new Socket(listener.getInetAddress(), database.server().port());
            sockets.addAll(List.of(client, server));
            untilClosed(() -> server.getInputStream().transferTo(client.getOutputStream()));
            untilClosed(() -> forward(client, server));
        }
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

    /** The loops end by the exception of a closed socket, which is of no interest. */
    private void untilClosed(Callable<?> loop) {
        var unused = threads.submit(loop);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.shutdown();
    }
}
