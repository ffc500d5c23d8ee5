package dev.slotless.it.continuity;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A link to a local port that can fall silent without closing anything, as a network does when it drops packets. */
final class SilentLink implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final AtomicInteger swallowed = new AtomicInteger();

    /** Odd while silent. A connection carries bytes only in the period in which it was made. */
    private final AtomicInteger period = new AtomicInteger();

    SilentLink(int port) throws IOException {
        untilClosed(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(listener.getInetAddress(), port);
                sockets.addAll(List.of(client, server));
                int made = period.get();
                untilClosed(() -> carry(client, server, made));
                untilClosed(() -> carry(server, client, made));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void fallSilent() {
        swallowed.set(0);
        period.incrementAndGet();
    }

    /** New connections work again. The old ones stay half open. */
    void recover() {
        period.incrementAndGet();
    }

    /** Whether somebody is waiting for an answer that will not come. */
    boolean hasSwallowed() {
        return swallowed.get() > 0;
    }

    private Void carry(Socket from, Socket to, int made) throws IOException {
        byte[] buffer = new byte[65536];
        for (int size; (size = from.getInputStream().read(buffer)) > 0; ) {
            if (made % 2 == 0 && made == period.get()) {
                to.getOutputStream().write(buffer, 0, size);
            } else {
                swallowed.incrementAndGet();
            }
        }
        if (made == period.get()) {
            to.close();
        }
        return null;
    }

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
