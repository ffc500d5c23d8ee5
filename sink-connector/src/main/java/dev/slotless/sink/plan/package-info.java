/** Decides where to commit, and folds changes into as few writes as keep their meaning. No JDBC. */
@NullMarked
package dev.slotless.sink.plan;

import org.jspecify.annotations.NullMarked;
