package dev.slotless.sink.write;

import java.sql.SQLException;

/** Takes the way of any other refusal of a batch, on which its record is found. */
final class Mismatch extends SQLException {
    Mismatch() {
        super("A change did not find its row as the source had it", "02000");
    }
}
