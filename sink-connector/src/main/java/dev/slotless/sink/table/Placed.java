package dev.slotless.sink.table;

import dev.slotless.sink.change.Change;

/** A change that is ready to be written. A truncate's placement has no columns. */
public record Placed(Change change, Placement placement) {}
