package dev.slotless.record;

import java.util.Locale;

/** Debezium's ways of making a name one that Avro accepts. */
public enum NameAdjustment {
    NONE,
    /** An underscore for each character that Avro refuses, and one before a leading digit. */
    AVRO,
    /** {@code _uXXXX} for each such character and for the underscore, so that no two names become one. */
    AVRO_UNICODE;

    public String apply(String name) {
        if (this == NONE) {
            return name;
        }
        StringBuilder adjusted = new StringBuilder();
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            boolean digit = c >= '0' && c <= '9';
            if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (digit && i > 0)) {
                adjusted.append(c);
            } else if (this == AVRO_UNICODE) {
                adjusted.append(String.format(Locale.ROOT, "_u%04x", (int) c));
            } else {
                adjusted.append(digit ? "_" + c : "_");
            }
        }
        return adjusted.toString();
    }
}
