package dev.slotless.record;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.NotEmpty;
import net.jqwik.api.constraints.StringLength;

class NameAdjustmentTest {
    @Property(seed = "1", tries = 300)
    void everyAdjustedNameIsAnAvroName(@ForAll @NotEmpty String name) {
        assertThat(NameAdjustment.AVRO.apply(name)).matches("[A-Za-z_]\\w*");
        assertThat(NameAdjustment.AVRO_UNICODE.apply(name)).matches("[A-Za-z_]\\w*");
    }

    @Property(seed = "1", tries = 300)
    void theUnicodeFormKeepsNamesApart(
            @ForAll @Chars({'_', ' ', '1', 'u'}) @StringLength(max = 2) String one,
            @ForAll @Chars({'_', ' ', '1', 'u'}) @StringLength(max = 2) String other) {
        Assume.that(!one.equals(other));

        assertThat(NameAdjustment.AVRO_UNICODE.apply(one)).isNotEqualTo(NameAdjustment.AVRO_UNICODE.apply(other));
    }
}
