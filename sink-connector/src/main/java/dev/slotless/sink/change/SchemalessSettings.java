package dev.slotless.sink.change;

import static dev.slotless.value.PlainJson.DECIMAL_FORMAT;
import static dev.slotless.value.PlainJson.TIME_UNIT;

import dev.slotless.config.Choice;
import dev.slotless.value.PlainJson;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Width;

/** The settings that say what neither a record without a schema nor its column can. */
public final class SchemalessSettings {
    private static final Choice<PlainJson.TimeUnit> UNITS = new Choice<>(PlainJson.TimeUnit.class);
    private static final Choice<PlainJson.DecimalFormat> FORMATS = new Choice<>(PlainJson.DecimalFormat.class);

    private SchemalessSettings() {}

    public static void define(ConfigDef definition, String group) {
        definition
                .define(
                        TIME_UNIT,
                        ConfigDef.Type.STRING,
                        "unknown",
                        UNITS,
                        Importance.LOW,
                        "What a number for a `time` or `timestamp` column counts. `column` says that the destination's"
                                + " columns have the source's precision: milliseconds up to 3, else microseconds. With"
                                + " `unknown`, such a number stops the task.",
                        group,
                        1,
                        Width.SHORT,
                        "Time unit")
                .define(
                        DECIMAL_FORMAT,
                        ConfigDef.Type.STRING,
                        "unknown",
                        FORMATS,
                        Importance.LOW,
                        "What a string for a `numeric` or `money` column holds: `digits` from a source with"
                                + " `decimal.handling.mode=string`, or `base64` from one with `precise`, if the"
                                + " destination's columns have the source's scale. With `unknown`, a string that may"
                                + " be base64 stops the task.",
                        group,
                        2,
                        Width.SHORT,
                        "Decimal format");
    }

    public static SchemalessRows rows(AbstractConfig config) {
        return new SchemalessRows(new PlainJson(
                UNITS.parse(TIME_UNIT, config.getString(TIME_UNIT)),
                FORMATS.parse(DECIMAL_FORMAT, config.getString(DECIMAL_FORMAT))));
    }
}
