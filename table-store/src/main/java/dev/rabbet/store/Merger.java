package dev.rabbet.store;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.run.Execution;
import java.util.ArrayList;
import java.util.List;

/** Writes the merge of some runs as a new file. */
record Merger(Folder folder, Layout layout, Keep keep, Execution execution) {
    /** More runs than this are merged in several passes, so that memory does not grow with their number. */
    private static final int MOST_RUNS = 16;

    /** The caller closes the result, and still holds the runs, which come oldest first. */
    PartFile merge(List<Run> runs) {
        if (runs.size() <= MOST_RUNS) {
            return mergeAtOnce(runs);
        }
        List<Run> fewer = new ArrayList<>();
        try {
            for (int from = 0; from < runs.size(); from += MOST_RUNS) {
                fewer.add(new Run(mergeAtOnce(runs.subList(from, Math.min(runs.size(), from + MOST_RUNS))), 0));
            }
            return merge(fewer);
        } finally {
            fewer.forEach(run -> run.file().close());
        }
    }

    private PartFile mergeAtOnce(List<Run> runs) {
        try (MergedReading reading =
                        new MergedReading(layout, runs, keep, layout.allStored(), KeyRange.ALL, execution);
                PartWriter writer = new PartWriter(folder, layout, execution.tuning())) {
            reading.forEach(execution, (piece, morsel) -> {
                Batch kept = piece.share();
                morsel.inOrder(kept.scope(), kept.scope().heldBytes(), () -> {
                    try (kept) {
                        writer.add(kept.columns(), Selection.range(0, kept.rows()), execution);
                    }
                });
            });
            return writer.finish();
        }
    }
}
