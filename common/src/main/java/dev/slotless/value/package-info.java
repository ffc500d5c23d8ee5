/** PostgreSQL values, between their text form and Debezium's Connect types. */
@NullMarked
package dev.slotless.value;

import org.jspecify.annotations.NullMarked;
