package dev.slotless.it.upgrade;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.function.Executable;

/** Work that mostly waits, and so gets a thread of its own. */
final class Background {
    private Background() {}

    static CompletableFuture<Void> run(Executable work) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        work.execute();
                    } catch (Throwable e) {
                        throw new CompletionException(e);
                    }
                },
                task -> new Thread(task).start());
    }

    /** Returns when all have ended. */
    static void sideBySide(Executable... works) {
        CompletableFuture.allOf(List.of(works).stream().map(Background::run).toArray(CompletableFuture<?>[]::new))
                .join();
    }
}
