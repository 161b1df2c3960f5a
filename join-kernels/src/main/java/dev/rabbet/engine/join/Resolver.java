package dev.rabbet.engine.join;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.setByte;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.key.KeyTable;
import dev.rabbet.engine.match.Matches;
import dev.rabbet.engine.match.PairBlocks;
import dev.rabbet.engine.match.Residual;
import dev.rabbet.engine.match.SingleMatches;
import dev.rabbet.engine.match.Spans;
import dev.rabbet.engine.match.time.SweepMatcher;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Base;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Sorting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns what a matcher finds into the rows of a join. Any number of threads may give it driving frames. */
final class Resolver {
    /** About what an aggregate, or a matcher that gives way, takes for each row when the first frame needs it. */
    private static final long LAZY_BYTES = 24;

    /** A frame whose every pair is tested, and which has more pairs than this, reports its progress in parts. */
    private static final long PAIRS_UNREPORTED = 1 << 26;

    private static final int MOST_PARTS = 64;

    private final JoinMethod method;
    private final JoinRules rules;
    private final JoinSlots slots;
    private final Frame whole;
    private final LookupSource source;
    private final Residual residual;
    private final PartnerPicker picker;
    private final Aggregator aggregator;
    private final @Nullable CoverAggregator covers;
    private final @Nullable Residual wanted;
    private final @Nullable VerdictEvaluator verdicts;
    private final Execution execution;
    private final @Nullable ClusteredColumns clustered;

    /** For a full join, a byte for each row of the other side: whether it was a partner. Threads only ever write 1. */
    private final @Nullable Buffer partnered;

    Resolver(JoinMethod method, Frame other, @Nullable KeyTable drivingKeys, Execution execution, Scope scope) {
        this.execution = execution;
        this.method = method;
        rules = method.rules();
        slots = method.slots();
        whole = other;
        source = new LookupSource(method, other, drivingKeys, execution, scope);
        residual = source.residual();
        picker = new PartnerPicker(residual, scope);
        aggregator = new Aggregator(rules.aggregates(), method, source, scope);
        ResidualPlan pieces = method.pieces();
        covers = pieces == null
                ? null
                : new CoverAggregator(
                        rules.aggregates(),
                        pieces.equals(method.residual()) ? residual : source.residual(pieces),
                        scope);
        wanted = method.wanted() == null ? null : source.residual(method.wanted());
        verdicts = rules.kind().isVerdict() ? new VerdictEvaluator(method, source, scope) : null;
        Selection order = source.matcher().order();
        // A full join has to work out each partner's row anyway, to flag it.
        clustered = order == null || order.isRange() || rules.kind() == JoinKind.FULL
                ? null
                : new ClusteredColumns(
                        residual.other(),
                        order,
                        slots.other().stream().filter(slots.needed()::contains).toList(),
                        execution,
                        scope);
        partnered = rules.kind() == JoinKind.FULL ? scope.filled(other.rows(), 0) : null;
        execution.pool().expect(lazyBytesARow() * other.rows());
    }

    private long lazyBytesARow() {
        boolean mayBuildMore = rules.test() != null || source.matcher() instanceof SweepMatcher;
        long bytes = LAZY_BYTES * (rules.aggregates().size() + (mayBuildMore ? 1 : 0));
        if (method.algorithm() instanceof JoinAlgorithm.Range
                || source.groupRows() <= execution.tuning().scannedRows()) {
            return bytes;
        }
        return bytes
                + source.indexBytesARow()
                + (covers == null
                        ? 0
                        : CoverAggregator.BYTES_A_ROW * rules.aggregates().size());
    }

    JoinReport report() {
        return source.report(covers != null && covers.isUsed() ? Set.of(Refinement.PIECES) : Set.of());
    }

    LookupSource source() {
        return source;
    }

    Receiver into(Receiver receiver) {
        return (frame, morsel) -> {
            Consumer<Frame> out = result -> {
                if (result.rows() > 0) {
                    receiver.accept(result, morsel);
                }
            };
            int parts = method.testsEveryPair()
                    ? Math.clamp(source.groupRows() * frame.rows() / PAIRS_UNREPORTED, 1, MOST_PARTS)
                    : 1;
            if (parts == 1) {
                join(frame, out);
            } else {
                joinInParts(frame, Math.ceilDiv(frame.rows(), parts), out);
            }
        };
    }

    private void joinInParts(Frame frame, int size, Consumer<Frame> out) {
        for (int from = 0; from < frame.rows(); from += size) {
            try (Scope scope = frame.scope().fork()) {
                Frame part = frame.take(Selection.range(from, Math.min(size, frame.rows() - from)), scope);
                join(part, out);
                execution.progress().advance(part.rows());
            }
        }
        // The scan counts these rows when they are all done.
        execution.progress().advance(-frame.rows());
    }

    private void join(Frame frame, Consumer<Frame> out) {
        source.matcher().match(frame, (driving, found) -> resolve(driving, found, out));
    }

    private void resolve(Frame driving, Matches found, Consumer<Frame> out) {
        Matches partners = pickPartners(driving, applyResidual(driving, found));
        if (verdicts != null) {
            out.accept(withVerdicts(driving, partners, verdicts.of(driving, partners)));
        } else if (partners instanceof SingleMatches single) {
            out.accept(
                    rules.aggregates().isEmpty()
                            ? withOnePartner(driving, single)
                            : withAggregates(driving, aggregator.aggregate(driving, single)));
        } else if (rules.aggregates().isEmpty()) {
            listPairs(driving, (Spans) partners, out);
        } else {
            aggregate(driving, (Spans) partners, covers, out);
        }
    }

    /** By listing pairs, until there have been enough of them to repay a cover. */
    private void aggregate(Frame driving, Spans spans, @Nullable CoverAggregator cover, Consumer<Frame> out) {
        int done = cover != null && cover.isRepaid()
                ? 0
                : residual.narrow(driving, spans, (_, part, narrowed) -> {
                    boolean lists = cover == null || !cover.isRepaidBy(narrowed);
                    if (lists) {
                        out.accept(withAggregates(part, aggregator.aggregate(part, narrowed)));
                    }
                    return lists;
                });
        if (cover != null && done < spans.rows()) {
            Frame rest = driving.take(Selection.range(done, spans.rows() - done));
            Spans restSpans = spans.slice(done, rest.rows());
            if (!cover.aggregate(rest, restSpans, (part, aggregated) -> out.accept(withAggregates(part, aggregated)))) {
                aggregate(rest, restSpans, null, out);
            }
        }
    }

    /** Single matches are tested now. Spans are tested by whichever step walks them, as far as it needs to. */
    private Matches applyResidual(Frame driving, Matches found) {
        return found instanceof SingleMatches single && !source.matcher().appliesResidual()
                ? residual.filter(driving, single)
                : found;
    }

    private Matches pickPartners(Frame driving, Matches candidates) {
        return switch (rules.pick()) {
            case ALL -> candidates;
            case FIRST, LAST ->
                rules.asksOnlyExistence(slots) ? candidates : picker.at(rules.pickedEnd(), driving, candidates);
            case SINGLE -> {
                Set<Slot> shownInError = rules.reads();
                shownInError.retainAll(slots.driving());
                yield picker.only(driving, candidates, shownInError);
            }
        };
    }

    /** The driving rows that a semi, anti or mark join keeps, each with its first partner if that is read. */
    private Frame withVerdicts(Frame driving, Matches partners, BitColumn verdict) {
        Scope scope = driving.scope();
        int rows = driving.rows();
        Frame judged = driving.with(rules.marks().verdict(), verdict);
        if (rules.showsPartner(slots.needed(), slots.other())) {
            Buffer first = picker.at(Residual.End.FRONT, driving, partners).partners();
            judged = pairs(judged, Selection.range(0, rows), Selection.withGaps(first, rows, scope), scope);
        } else {
            judged = mark(judged, rules.marks().hasDriving(), null);
        }
        return switch (rules.kind()) {
            case SEMI -> judged.take(Selection.where(verdict.trues(scope), rows, scope));
            case ANTI -> judged.take(Selection.where(verdict.falses(scope), rows, scope));
            default -> judged;
        };
    }

    private Frame withAggregates(Frame driving, Aggregator.Aggregated aggregated) {
        Frame marked = marked(driving.beside(aggregated.frame()), null, aggregated.found());
        return rules.kind() == JoinKind.INNER
                ? marked.take(Selection.where(aggregated.found(), driving.rows(), driving.scope()))
                : marked;
    }

    private Frame withOnePartner(Frame driving, SingleMatches partners) {
        Scope scope = driving.scope();
        Selection others = Selection.withGaps(partners.partners(), driving.rows(), scope);
        if (rules.kind() != JoinKind.INNER) {
            return pairs(driving, Selection.range(0, driving.rows()), others, scope);
        }
        Selection matched = Selection.where(others.present(), driving.rows(), scope);
        Selection withoutGaps =
                Selection.of(others.listed(scope), others.count()).then(matched, scope);
        return pairs(driving, matched, withoutGaps, scope);
    }

    private void listPairs(Frame driving, Spans spans, Consumer<Frame> out) {
        (wanted == null ? residual : wanted).narrow(driving, spans, (from, part, narrowed) -> {
            boolean hidesPartners = wanted != null && !narrowed.order().equals(spans.order());
            listPairs(part, narrowed, hidesPartners ? partnered(part, spans.slice(from, part.rows())) : null, out);
            return true;
        });
    }

    /** Which rows have partners, listed or not. For a full join it flags those, which are whole groups. */
    private Buffer partnered(Frame driving, Spans spans) {
        for (int row = 0; partnered != null && row < spans.rows(); row++) {
            if (spans.size(row) > 0
                    && byteAt(
                                    partnered.address(),
                                    source.eligible().get(spans.order().get(spans.start(row))))
                            == 0) {
                for (int position = spans.start(row); position < spans.end(row); position++) {
                    setByte(
                            partnered.address(),
                            source.eligible().get(spans.order().get(position)),
                            1);
                }
            }
        }
        return residual.exists(driving, spans);
    }

    /**
     * A row for each pair, a bounded block at a time, and in an outer join for each driving row without one.
     *
     * @param unpadded the rows that have partners, if the spans may lack those
     */
    private void listPairs(Frame driving, Spans spans, @Nullable Buffer unpadded, Consumer<Frame> out) {
        boolean outer = rules.kind() != JoinKind.INNER;
        if (outer && residual.isEmpty()) {
            padEmptySpans(spans);
        }
        UnmatchedRows unmatched = outer && !residual.isEmpty() ? new UnmatchedRows() : null;
        int blockRows = residual.blockRows(driving, List.of());
        PairBlocks.forEach(spans, blockRows, PairBlocks.LongSpans.SPLIT, execution, driving.scope(), block -> {
            PairBlocks.Block passed = block.take(residual.passing(driving, spans, block));
            PairBlocks.Block padded = unmatched == null ? passed : unmatched.addTo(passed);
            out.accept(pairs(driving, spans, unpadded == null ? padded : withoutPadding(padded, unpadded)));
        });
    }

    private static PairBlocks.Block withoutPadding(PairBlocks.Block block, Buffer rows) {
        int count = block.rows().count();
        Buffer kept = Bitmaps.where(
                count,
                pair -> block.positions().get(pair) >= 0
                        || !Bits.get(rows.address(), block.rows().get(pair)),
                block.scope());
        return block.take(Selection.where(kept, count, block.scope()));
    }

    /** Gives each empty span the one position -1, which stands for no row. */
    private static void padEmptySpans(Spans spans) {
        for (int row = 0; row < spans.rows(); row++) {
            if (spans.size(row) == 0) {
                spans.set(row, -1, 0);
            }
        }
    }

    private Frame pairs(Frame driving, Spans spans, PairBlocks.Block block) {
        Scope scope = block.scope();
        if (clustered == null || !spans.order().equals(source.matcher().order())) {
            return pairs(driving, block.rows(), spans.order().then(block.positions(), scope), scope);
        }
        Frame both = driving.take(block.rows(), scope).beside(clustered.at(block.positions(), scope));
        return marked(both, null, block.positions().present());
    }

    private Frame pairs(Frame driving, Selection rows, Selection others, Scope scope) {
        if (partnered != null) {
            Selection taken = source.eligible().then(others, scope);
            Sorting.flag(
                    taken.listed(scope).address(),
                    taken.count(),
                    scope.ints(taken.count()).address(),
                    partnered.address());
        }
        return marked(residual.pairs(driving, rows, others, scope), null, others.present());
    }

    /** Adds whichever of the two marks are needed; an absent bitmap means that the side is always there. */
    private Frame marked(Frame frame, @Nullable Buffer hasDriving, @Nullable Buffer hasPartner) {
        return mark(
                mark(frame, rules.marks().hasDriving(), hasDriving),
                rules.marks().hasPartner(),
                hasPartner);
    }

    private Frame mark(Frame frame, Slot slot, @Nullable Buffer bits) {
        return slots.needed().contains(slot)
                ? frame.with(slot, new BitColumn(frame.rows(), null, Bitmaps.orFull(bits, frame.rows(), frame.scope())))
                : frame;
    }

    /** After the last driving row: the rows of a full join that were nobody's partner. */
    void finish(Receiver receiver) {
        Buffer flags = partnered;
        if (flags == null) {
            return;
        }
        try (Scope scope = execution.scope().fork()) {
            Buffer unmatched = scope.bits(whole.rows());
            execution.forRanges(
                    whole.rows(),
                    (from, count, _) ->
                            Bits.ofZeroBytes(flags.address() + from, count, unmatched.address() + from / 8));
            execution.drive(
                    whole.take(Selection.where(unmatched, whole.rows(), scope), scope)
                            .settled(),
                    (frame, morsel) -> receiver.accept(withoutDriving(frame, method), morsel));
        }
    }

    /** Rows of a full join's other side, as its last rows show them. */
    static Frame withoutDriving(Frame other, JoinMethod method) {
        JoinRules.Marks marks = method.rules().marks();
        int rows = other.rows();
        return besideNothing(other, method.driving())
                .with(
                        marks.hasDriving(),
                        new BitColumn(rows, null, other.scope().bits(rows, false)))
                .with(
                        marks.hasPartner(),
                        new BitColumn(rows, null, other.scope().bits(rows, true)));
    }

    /** The frame, with nulls in some more slots. */
    static Frame besideNothing(Frame frame, Set<Slot> slots) {
        Scope scope = frame.scope();
        Map<Slot, Column> nothing = new HashMap<>();
        slots.forEach(slot -> nothing.put(slot, Fields.defaults(slot.field(), 0, scope)));
        return frame.beside(
                Frame.of(new Base(nothing, Base.Life.FRAME), Selection.nothing(frame.rows(), scope), scope));
    }
}
