package dev.slotless.it.fault;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.slotless.cluster.Workspace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands between the workers and a server, and hangs up on them in the middle of a request. */
final class Relay implements AutoCloseable {
    /** What becomes of the request. The client gets no answer in any case. */
    enum Fate {
        DROPPED,
        DELIVERED,
        /** Meanwhile the server thinks the connection open, and the client is back on another. */
        DELIVERED_LATE
    }

    private record Cut(String text, Fate fate) {}

    private static final int LATE_MILLIS = 1500;

    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Passage> passages = ConcurrentHashMap.newKeySet();
    private final AtomicInteger cuts = new AtomicInteger();

    Relay() {
        try {
            listener = new ServerSocket(Workspace.freePort(), 50, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int port() {
        return listener.getLocalPort();
    }

    void forwardTo(int serverPort) {
        inBackground(() -> {
            while (true) {
                Passage passage = new Passage(listener.accept());
                inBackground(() -> passage.run(serverPort));
            }
        });
    }

    /** Cuts each open connection at its next request that holds the text. */
    void cutAt(String text, Fate fate) {
        passages.forEach(passage -> passage.cut = new Cut(text, fate));
    }

    /** How many connections have been cut so far. */
    int cuts() {
        return cuts.get();
    }

    /** The tasks end by the exception of a closed socket, which is of no interest. */
    private void inBackground(Callable<?> task) {
        var unused = threads.submit(task);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Passage passage : passages) {
            passage.client.close();
        }
        threads.shutdownNow();
    }

    private final class Passage {
        private final Socket client;
        private volatile Cut cut;

        Passage(Socket client) {
            this.client = client;
        }

        Void run(int serverPort) throws IOException, InterruptedException {
            passages.add(this);
            try (client;
                    Socket server = new Socket(listener.getInetAddress(), serverPort)) {
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                inBackground(() -> {
                    try (client) {
                        return server.getInputStream().transferTo(client.getOutputStream());
                    }
                });
                forwardRequests(server);
                return null;
            } finally {
                passages.remove(this);
            }
        }

        private void forwardRequests(Socket server) throws IOException, InterruptedException {
            byte[] buffer = new byte[65536];
            for (int size; (size = client.getInputStream().read(buffer)) > 0; ) {
                Cut due = cut;
                if (due != null && new String(buffer, 0, size, ISO_8859_1).contains(due.text())) {
                    client.close();
                    cuts.incrementAndGet();
                    Thread.sleep(due.fate() == Fate.DELIVERED_LATE ? LATE_MILLIS : 0);
                    server.getOutputStream().write(buffer, 0, due.fate() == Fate.DROPPED ? 0 : size);
                    return;
                }
                server.getOutputStream().write(buffer, 0, size);
            }
        }
    }
}
