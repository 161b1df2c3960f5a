package dev.rabbet.engine.operator;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.ViewColumn;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.PayloadGather;
import dev.rabbet.engine.run.Slot;
import java.util.List;
import java.util.function.Consumer;

/** The end of a plan, and the only step that copies payloads. */
public final class Output {
    /** Under gRPC's usual limit of 4 MiB, with room for headers and padding. */
    private static final long BATCH_BYTES = (4L << 20) - (64 << 10);

    private static final int BYTES_A_COLUMN = 128;

    private Output() {}

    /** Hands the rows to {@code consumer}, in order and one batch at a time. The consumer closes each, even if it throws. */
    public static void deliver(Operator input, List<Slot> slots, Execution execution, Consumer<Batch> consumer) {
        long limit = Math.max(BATCH_BYTES / 4, BATCH_BYTES - (long) BYTES_A_COLUMN * slots.size());
        try (PayloadGather payloads = new PayloadGather(slots, execution)) {
            input.run(execution, (whole, morsel) -> {
                List<Slot> copied =
                        slots.stream().filter(slot -> !whole.isViewed(slot)).toList();
                whole.forEachPiece(copied, limit, frame -> {
                    Batch batch = Batch.holding(
                            frame.rows(),
                            payloads.columns(frame, morsel),
                            frame.scope().fork());
                    long widest = frame.widest(copied) + (long) ViewColumn.VIEW_BYTES * (slots.size() - copied.size());
                    morsel.inOrder(batch.scope(), Math.min(limit, frame.rows() * widest), () -> consumer.accept(batch));
                });
            });
        }
    }
}
