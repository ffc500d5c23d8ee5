package dev.slotless.jdbc;

/** Waits that double, from a first one up to a limit. */
public final class Backoff {
    private final long firstMillis;
    private final long limitMillis;
    private long lastMillis;
    private int attempts;

    public Backoff(long firstMillis, long limitMillis) {
        this.firstMillis = Math.min(firstMillis, limitMillis);
        this.limitMillis = limitMillis;
    }

    public long nextMillis() {
        lastMillis = attempts == 0 ? firstMillis : lastMillis + Math.min(lastMillis, limitMillis - lastMillis);
        attempts = Math.max(attempts, attempts + 1);
        return lastMillis;
    }

    /** How many waits were handed out since the last reset. */
    public int attempts() {
        return attempts;
    }

    public void reset() {
        attempts = 0;
    }
}
