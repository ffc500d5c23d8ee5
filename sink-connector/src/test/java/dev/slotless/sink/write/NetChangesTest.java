package dev.slotless.sink.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.slotless.jdbc.TableName;
import dev.slotless.record.Operation;
import dev.slotless.sink.table.Binding;
import dev.slotless.sink.table.Table;
import dev.slotless.sink.table.Table.Column;
import dev.slotless.sink.table.Table.UniqueIndex;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetChangesTest {
    @ParameterizedTest
    @CsvSource({"u, UPDATE, 1", "udc, UPDATE, 1", "ud, DELETE, 1", "cud, DELETE, 0"})
    void aKeysFirstChangeTellsHowManyRowsToExpect(String operations, String verb, int rows) throws SQLException {
        PlainWrite write = writes(operations, true, false).orElseThrow().get(0);

        assertThat(write.sql()).startsWith(verb);
        write.confirm(rows);
        assertThatThrownBy(() -> write.confirm(1 - rows)).isInstanceOf(Mismatch.class);
    }

    @Test
    void onlyASnapshotsRowMayBeThereAlready() {
        assertThat(writes("cu", true, false).orElseThrow().get(0).sql()).doesNotContain("ON CONFLICT");
        assertThat(writes("ru", true, false).orElseThrow().get(0).sql()).contains("ON CONFLICT");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cc", "uc", "du", "ddc", "rc"})
    void changesThatContradictEachOtherAreNotPlain(String operations) {
        assertThat(writes(operations, true, false)).isEmpty();
    }

    @Test
    void aTableWithoutAUniqueIndexOrWithRulesIsNotPlain() {
        assertThat(writes("c", false, false)).isEmpty();
        assertThat(writes("c", true, true)).isEmpty();
    }

    private static Optional<List<PlainWrite>> writes(String operations, boolean unique, boolean rules) {
        List<UniqueIndex> indexes = List.of(new UniqueIndex("t_pkey", Set.of("id"), unique));
        Table table = new Table(new TableName("public", "t"), 1, Map.of(), indexes, List.of(), rules);
        NetChanges net = new NetChanges(new Binding(table, List.of(column(1, "id"), column(2, "v")), List.of(0)));
        for (int i = 0; i < operations.length(); i++) {
            char code = operations.charAt(i);
            net.add(Operation.of(String.valueOf(code)).orElseThrow(), code != 'd', List.of("1", "a"));
        }
        return net.writes();
    }

    private static Column column(int number, String name) {
        return new Column(number, name, "text", "text", "text", false, false, false, false);
    }
}
