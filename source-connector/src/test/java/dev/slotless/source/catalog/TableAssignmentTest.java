package dev.slotless.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.slotless.jdbc.TableName;
import dev.slotless.source.config.TaskShard;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class TableAssignmentTest {
    @Property(seed = "1", tries = 100)
    void theTasksShareTheTablesEvenlyAndEachHasOneOwner(
            @ForAll @IntRange(max = 20) int count, @ForAll @IntRange(min = 1, max = 6) int tasks) {
        List<TableName> owned = new ArrayList<>();

        for (int task = 0; task < tasks; task++) {
            TableAssignment assignment = new TableAssignment(tables(count), new TaskShard(task, tasks));
            List<TableName> mine =
                    tables(count).stream().filter(assignment::isMine).toList();
            assertThat(mine).hasSizeBetween(count / tasks, count / tasks + 1);
            owned.addAll(mine);
        }

        assertThat(owned).containsExactlyInAnyOrderElementsOf(tables(count));
    }

    @Property(seed = "1", tries = 100)
    void aNewTableMovesNoOther(
            @ForAll @IntRange(min = 1, max = 20) int count, @ForAll @IntRange(min = 1, max = 6) int tasks) {
        TableAssignment before = new TableAssignment(tables(count), new TaskShard(0, tasks));
        TableAssignment after = new TableAssignment(tables(count + 1), new TaskShard(0, tasks));

        assertThat(tables(count)).allMatch(table -> before.taskOf(table) == after.taskOf(table));
    }

    @Test
    void anOrphanedShardGivesUpAllItsTablesEvenThoseNoLongerSelected() {
        TableAssignment assignment = new TableAssignment(tables(4), new TaskShard(3, 2));

        assertThat(tables(5)).map(assignment::taskOf).containsExactly(0, 1, 0, 1, 1);
        assertThat(tables(5)).noneMatch(assignment::isMine);
    }

    private static List<TableName> tables(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new TableName("public", "t" + i))
                .toList();
    }
}
