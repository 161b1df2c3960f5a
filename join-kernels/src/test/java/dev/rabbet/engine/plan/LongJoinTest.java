package dev.rabbet.engine.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rabbet.engine.run.Execution;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;

/** What changes while a join runs. */
class LongJoinTest extends Planning {
    /** A figure of the request, as each batch of its result arrives. */
    private List<Long> atEachBatch(String fields, ToLongFunction<Execution> figure) {
        List<Long> figures = new ArrayList<>();
        try (PlannedQuery query = query(fields)) {
            query.run(batch -> {
                batch.close();
                figures.add(figure.applyAsLong(query.execution()));
            });
        }
        return figures;
    }

    @Test
    void aNestedLoopReportsProgressWithinOneMorsel() {
        table("l", 16_000, row -> row);
        table("r", 9000, row -> row);
        List<Long> done = atEachBatch(
                "'condition': 'l.k = r.k', 'algorithm': 'nested_loop'",
                execution -> execution.progress().doneRows());
        assertThat(done.getLast() - done.getFirst()).isEqualTo(8000);
    }

    @Test
    void onlyScatteredRowsOfALargeTableArePacked() {
        int rows = 1_000_000;
        table("r", rows, row -> row);
        table("scattered", 3 * rows, row -> new SplittableRandom(row).nextInt(rows));
        table("few", 3 * rows, row -> new SplittableRandom(row).nextInt(1000) * 1000L);
        assertThat(bytesAtLast("scattered") - bytesAtLast("few")).isGreaterThan(12L * rows);
    }

    private long bytesAtLast(String left) {
        String fields = "'left': '" + left + "', 'on': 'k', 'select': ['r.k', 'r.t', 'r.u']";
        return atEachBatch(fields, execution -> execution.pool().allocatedBytes())
                .getLast();
    }
}
