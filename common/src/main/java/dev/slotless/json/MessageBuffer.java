package dev.slotless.json;

import java.io.OutputStream;
import java.util.Arrays;

/** Collects a message. Jackson hands over a short payload in one piece, so most messages take one exact allocation. */
final class MessageBuffer extends OutputStream {
    private final byte[] tail;
    private final int headLength;
    private byte[] bytes;
    private int length;

    /** Neither array is changed: the first write outgrows the head. */
    MessageBuffer(byte[] head, byte[] tail) {
        this.tail = tail;
        this.headLength = head.length;
        this.bytes = head;
        this.length = head.length;
    }

    MessageBuffer() {
        this(new byte[0], new byte[0]);
    }

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] piece, int offset, int count) {
        int needed = Math.addExact(length, count + tail.length);
        if (needed > bytes.length) {
            int written = length - headLength;
            bytes = Arrays.copyOf(bytes, Math.max(needed, needed + written));
        }
        System.arraycopy(piece, offset, bytes, length, count);
        length += count;
    }

    byte[] finish() {
        int total = length + tail.length;
        byte[] message = total == bytes.length ? bytes : Arrays.copyOf(bytes, total);
        System.arraycopy(tail, 0, message, length, tail.length);
        return message;
    }
}
