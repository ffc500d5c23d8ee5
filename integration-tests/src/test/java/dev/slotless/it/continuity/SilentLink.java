package dev.slotless.it.continuity;

import dev.slotless.it.harness.Tap;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A link to a local port that can fall silent without closing anything, as a network does when it drops packets. */
final class SilentLink implements AutoCloseable {
    private final Tap tap;
    private final AtomicInteger swallowed = new AtomicInteger();

    /** Odd while silent. A connection carries bytes only in the period in which it was made. */
    private final AtomicInteger period = new AtomicInteger();

    SilentLink(int port) throws IOException {
        tap = new Tap(port, (client, server) -> {
            int made = period.get();
            return List.of(() -> carry(client, server, made), () -> carry(server, client, made));
        });
    }

    int port() {
        return tap.port();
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

    @Override
    public void close() throws IOException {
        tap.close();
    }
}
