package dev.slotless.it.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;

/** Stands before a local port, and leaves it to a test what passes. It closes no socket until it is closed itself. */
public final class Tap implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    /** {@code loops} takes a client's socket and the server's, and gives what to run for them. */
    public Tap(int port, BiFunction<Socket, Socket, List<Callable<?>>> loops) throws IOException {
        untilClosed(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(listener.getInetAddress(), port);
                sockets.addAll(List.of(client, server));
                loops.apply(client, server).forEach(this::untilClosed);
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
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
