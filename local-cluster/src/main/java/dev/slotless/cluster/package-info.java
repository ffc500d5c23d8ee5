/** Real PostgreSQL, Kafka and Connect servers as child processes, on loopback and free ports. */
@NullMarked
package dev.slotless.cluster;

import org.jspecify.annotations.NullMarked;
