package dev.rabbet.engine.stream;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.Limits;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Memory;
import java.util.Arrays;

/** A list of ints whose length is not known beforehand. */
final class Ints {
    private final Scope scope;
    private Buffer buffer;
    private long address;
    private int capacity;
    private int size;

    Ints(int expected, Scope scope) {
        this.scope = scope;
        capacity = Math.max(16, expected);
        buffer = scope.ints(capacity);
        address = buffer.address();
    }

    int size() {
        return size;
    }

    int get(int index) {
        return intAt(address, index);
    }

    void add(int value) {
        if (size == capacity) {
            grow();
        }
        setInt(address, size++, value);
    }

    private void grow() {
        capacity = Limits.rows(Math.max(size + 1L, Math.min(Limits.ROWS, 2L * size)));
        buffer = scope.ints(capacity);
        Memory.copy(address, buffer.address(), 4L * size);
        address = buffer.address();
    }

    void reverseFrom(int first) {
        for (int low = first, high = size - 1; low < high; low++, high--) {
            int value = get(low);
            setInt(address, low, get(high));
            setInt(address, high, value);
        }
    }

    /** Makes the entries from {@code first} on ascend, without repeats. */
    void sortFrom(int first) {
        int sorted = first + 1;
        while (sorted < size && get(sorted - 1) < get(sorted)) {
            sorted++;
        }
        if (sorted >= size) {
            return;
        }
        int[] values = new int[size - first];
        Arrays.setAll(values, index -> get(first + index));
        Arrays.sort(values);
        size = first;
        for (int value : values) {
            if (size == first || get(size - 1) != value) {
                add(value);
            }
        }
    }

    Buffer buffer() {
        return buffer;
    }

    Selection selection() {
        return Selection.of(buffer, size);
    }
}
