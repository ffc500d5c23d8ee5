package dev.slotless.source.publish;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.code_intelligence.jazzer.mutation.annotation.NotNull;
import dev.slotless.record.Json;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.params.provider.ValueSource;

class SourceOffsetFuzzTest {
    private static final String START =
            "{\"format\":1,\"stream\":\"ab12\",\"position\":\"[\\\"9\\\",\\\"8\\\",\\\"0\\\",\\\"6\\\",\\\"0\\\"]\",\"snapshots_done\":2,";

    @ValueSource(
            strings = {
                START + "\"run\":5}",
                START + "\"run\":5.5}",
                START + "\"run\":1e999999999}",
                "[]",
                "{",
                START + "\"run\":5,\"generations\":\"{\\\"4\\\":7}\"}",
                START + "\"run\":5,\"snapshot_request\":3,\"snapshot_table\":\"public.t\",\"snapshot_rows\":6,"
                        + "\"snapshot_columns\":\"[\\\"a\\\"]\",\"snapshot_key\":\"[\\\"1\\\"]\"}"
            })
    @FuzzTest
    void anOffsetHasWhatItsTextSays(@NotNull String text) {
        SourceOffset offset;
        try {
            offset = SourceOffset.parse(text);
        } catch (ConnectException refused) {
            assertThat(refused).hasMessageContainingAll("The offset cannot be read", "offsets endpoint");
            return;
        }
        Map<?, ?> stored = (Map<?, ?>) Json.read(text);
        // The other entries are documents of their own, which can be spelled in several ways.
        for (String key : List.of("format", "stream", "run", "snapshots_done", "snapshot_request")) {
            assertThat(offset.toMap().get(key)).as(key).isEqualTo(stored.get(key));
        }
        assertThat(SourceOffset.parse(offset.toJson())).isEqualTo(offset);
        assertThat(SourceOffset.parse(offset.toMap())).isEqualTo(offset);
    }
}
