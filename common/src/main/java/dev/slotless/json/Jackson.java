package dev.slotless.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Jackson, set up as Kafka's converter has it. */
final class Jackson {
    /** For a whole message. */
    static final JsonFactory DOCUMENT = factory(StreamReadConstraints.DEFAULT_MAX_DEPTH, true);

    /** For a part of an envelope, which is one level down and known to be UTF-8. */
    static final JsonFactory PART = factory(StreamReadConstraints.DEFAULT_MAX_DEPTH - 1, false);

    private Jackson() {}

    private static JsonFactory factory(int depth, boolean detectCharset) {
        return JsonFactory.builder()
                .enable(JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS)
                .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                .configure(JsonFactory.Feature.CHARSET_DETECTION, detectCharset)
                .streamReadConstraints(
                        StreamReadConstraints.builder().maxNestingDepth(depth).build())
                .streamWriteConstraints(
                        StreamWriteConstraints.builder().maxNestingDepth(depth).build())
                .build();
    }

    /** Null for a name with surrogates, which Jackson escapes in a string but not in a name encoded ahead. */
    static @Nullable SerializedString encodedName(String name) {
        return name.chars().anyMatch(c -> Character.isSurrogate((char) c)) ? null : new SerializedString(name);
    }

    /** Keeps neither the message nor the cause of a foreign exception, since those quote the data. */
    static DataException refusal(String action, Exception e) {
        if (e instanceof DataException ours) {
            return ours;
        }
        String reason = e.getClass().getSimpleName();
        if (e instanceof StreamConstraintsException limit) {
            reason = limit.getOriginalMessage();
        } else if (e instanceof JsonProcessingException syntax && syntax.getLocation() != null) {
            JsonLocation at = syntax.getLocation();
            reason = "it is not valid JSON at line " + at.getLineNr() + ", column " + at.getColumnNr()
                    + ". Check that the topic was written with a JSON converter";
        }
        return new DataException("Cannot " + action + ": " + reason);
    }

    static DataException inField(String name, DataException e) {
        return new DataException("Field \"" + name + "\": " + e.getMessage());
    }
}
