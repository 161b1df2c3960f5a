package dev.rabbet.engine.expression;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Slot;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a frame that have passed some tests. Picking them out copies the columns that the next test reads, so while
 * many are left, a cheap test is given the others too.
 */
public final class Sieve {
    private final Frame frame;
    private final Scope scope;
    private Selection picked;
    private Frame open;

    /** Which of the open rows have passed; absent if all have. */
    private @Nullable Buffer passing;

    public Sieve(Frame frame) {
        this.frame = frame;
        scope = frame.scope();
        picked = Selection.range(0, frame.rows());
        open = frame;
    }

    /** Keeps the rows that make every conjunct true. One that can fail sees only the rows that passed those before it. */
    public Sieve require(List<Expression> conjuncts) {
        for (Expression conjunct : conjuncts) {
            require(
                    count -> Logic.deservesFewerRows(conjunct, count, open),
                    rows -> ((BitColumn) conjunct.evaluate(rows)).trues(scope));
        }
        return this;
    }

    /** Keeps the rows whose keys a look-up finds. It gives no bitmap if that is all of them. */
    public void lookUp(List<Expression> keys, Function<Frame, @Nullable Buffer> test) {
        require(count -> count < (keys.stream().allMatch(this::isAtHand) ? 0.4 : 1) * open.rows(), test);
    }

    private boolean isAtHand(Expression key) {
        return key instanceof Reference(Slot slot) && slot.type().kind().isExact() && open.isAtHand(slot);
    }

    private void require(IntPredicate deservesFewerRows, Function<Frame, @Nullable Buffer> test) {
        int count = Bitmaps.count(passing, open.rows());
        if (count == 0) {
            return;
        }
        if (deservesFewerRows.test(count)) {
            picked = kept();
            open = frame.take(picked);
            passing = null;
        }
        passing = Bitmaps.and(test.apply(open), passing, open.rows(), scope);
    }

    public Selection kept() {
        return picked.then(Selection.where(passing, open.rows(), scope), scope);
    }
}
