package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Memory;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Bitmaps as buffers, where an absent one stands for all ones. */
public final class Bitmaps {
    private Bitmaps() {}

    public static boolean isSet(@Nullable Buffer bitmap, int index) {
        return bitmap == null || Bits.get(bitmap.address(), index);
    }

    public static int count(@Nullable Buffer bitmap, int length) {
        return bitmap == null ? length : Bits.count(bitmap.address(), length);
    }

    /** The bitmap, or none if all its bits are set. */
    public static @Nullable Buffer unlessFull(@Nullable Buffer bitmap, int length) {
        return count(bitmap, length) == length ? null : bitmap;
    }

    public static Buffer orFull(@Nullable Buffer bitmap, int length, Scope scope) {
        return bitmap == null ? scope.bits(length, true) : bitmap;
    }

    /** A copy that may be changed. */
    public static Buffer copy(@Nullable Buffer bitmap, int length, Scope scope) {
        Buffer copy = scope.bits(length, true);
        if (bitmap != null) {
            Memory.copy(bitmap.address(), copy.address(), (length + 7L) >>> 3);
        }
        return copy;
    }

    public static @Nullable Buffer and(@Nullable Buffer first, @Nullable Buffer second, int length, Scope scope) {
        return first == null ? second : within(first, second, length, scope);
    }

    /** The bits of {@code bitmap} that {@code mask} has too. */
    public static Buffer within(Buffer bitmap, @Nullable Buffer mask, int length, Scope scope) {
        if (mask == null) {
            return bitmap;
        }
        Buffer out = scope.bits(length);
        Bits.and(bitmap.address(), mask.address(), length, out.address());
        return out;
    }

    public static Buffer or(Buffer first, Buffer second, int length, Scope scope) {
        Buffer out = scope.bits(length);
        Bits.or(first.address(), second.address(), length, out.address());
        return out;
    }

    public static Buffer not(@Nullable Buffer bitmap, int length, Scope scope) {
        if (bitmap == null) {
            return scope.bits(length, false);
        }
        Buffer out = scope.bits(length);
        Bits.not(bitmap.address(), length, out.address());
        return out;
    }

    /** The bits of the rows for which a test holds. */
    public static Buffer where(int length, IntPredicate test, Scope scope) {
        Buffer out = scope.bits(length);
        for (int first = 0; first < length; first += 64) {
            long bits = 0;
            for (int i = 0; i < Math.min(64, length - first); i++) {
                bits |= (test.test(first + i) ? 1L : 0L) << i;
            }
            setLong(out.address(), first >>> 6, bits);
        }
        return out;
    }

    /** Runs an action for each set bit, in order. */
    public static void forEach(Buffer bitmap, int length, IntConsumer action) {
        for (int word = 0; word < Bits.words(length); word++) {
            for (long bits = Bits.word(bitmap.address(), word, length); bits != 0; bits &= bits - 1) {
                action.accept(64 * word + Long.numberOfTrailingZeros(bits));
            }
        }
    }

    /** Writes -1 into {@code rows} wherever the bitmap has no bit. */
    public static void blank(@Nullable Buffer bitmap, int length, long rows) {
        for (int word = 0; bitmap != null && word < Bits.words(length); word++) {
            for (long bits = ~longAt(bitmap.address(), word); bits != 0; bits &= bits - 1) {
                int row = 64 * word + Long.numberOfTrailingZeros(bits);
                if (row < length) {
                    setInt(rows, row, -1);
                }
            }
        }
    }

    public static @Nullable Buffer slice(@Nullable Buffer bitmap, int from, int count, Scope scope) {
        if (bitmap == null) {
            return null;
        }
        if (from % 8 == 0) {
            return bitmap.slice(from / 8, (count + 7L) / 8);
        }
        Buffer out = scope.bits(count);
        Bits.copy(bitmap.address(), from, out.address(), 0, count);
        return out;
    }

    static @Nullable Buffer gather(@Nullable Buffer bitmap, Selection rows, Scope scope) {
        if (bitmap == null) {
            return rows.present();
        }
        Buffer out = scope.bits(rows.count());
        if (rows.runs() == null) {
            Bits.gather(bitmap.address(), rows.address(), rows.count(), out.address());
        } else {
            rows.runs().copyBits(bitmap.address(), out.address());
        }
        return out;
    }

    public static @Nullable Buffer concatenate(
            List<Column> columns, Function<Column, @Nullable Buffer> bitmapOf, int length, Scope scope) {
        Buffer out = null;
        int at = 0;
        for (Column column : columns) {
            Buffer bitmap = bitmapOf.apply(column);
            if (bitmap != null) {
                out = out == null ? scope.bits(length, true) : out;
                Bits.copy(bitmap.address(), 0, out.address(), at, column.length());
            }
            at += column.length();
        }
        return out;
    }
}
