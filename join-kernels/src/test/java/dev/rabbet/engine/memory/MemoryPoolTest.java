package dev.rabbet.engine.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.vector.Memory;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MemoryPoolTest {
    private static final long LIMIT = 128L << 20;

    private final MemoryPool pool = new MemoryPool(LIMIT, 2);

    @AfterEach
    void everyPageGoesBack() {
        assertThat(pool.allocatedBytes()).isZero();
        pool.close();
        assertThat(pool.pooledBytes()).isZero();
    }

    @Test
    void liveBuffersNeverOverlap() {
        record Live(Scope scope, Buffer buffer) {}
        SplittableRandom random = new SplittableRandom(3);
        NavigableMap<Long, Live> live = new TreeMap<>();
        for (int step = 0; step < 50_000; step++) {
            Scope scope = pool.scope(random.nextInt(2));
            Buffer buffer = scope.allocate(random.nextInt(1 << random.nextInt(22)));
            Map.Entry<Long, Live> before = live.floorEntry(buffer.address() + buffer.size() + Memory.PADDING - 1);
            if (before != null) {
                assertThat(before.getKey() + before.getValue().buffer().size() + Memory.PADDING)
                        .isLessThanOrEqualTo(buffer.address());
            }
            live.put(buffer.address(), new Live(scope, buffer));
            if (live.size() > 200) {
                live.remove(List.copyOf(live.keySet()).get(random.nextInt(live.size())))
                        .scope()
                        .close();
            }
        }
        live.values().forEach(left -> left.scope().close());
    }

    @Test
    void aBufferLivesUntilItsLastHolderCloses() {
        try (Scope second = pool.scope()) {
            try (Scope first = pool.scope()) {
                second.hold(first.allocate(1000).slice(10, 10));
            }
            assertThat(pool.allocatedBytes()).isGreaterThan(1000);
        }
    }

    @Test
    void theLimitRefusesOneRequestAndLeavesTheRest() {
        try (Scope scope = pool.scope()) {
            scope.allocate(LIMIT / 2);
            assertThatThrownBy(() -> scope.allocate(LIMIT / 2))
                    .isInstanceOf(RabbetException.class)
                    .hasMessageContaining("--memory");
            assertThat(scope.allocate(LIMIT / 4).size()).isEqualTo(LIMIT / 4);
        }
    }

    @Test
    void idlePagesStayWarmUntilNobodyHasAskedForAWhile() {
        try (Scope scope = pool.scope()) {
            scope.allocate(40L << 20);
        }
        pool.trimIfIdle();
        assertThat(pool.pooledBytes()).isGreaterThanOrEqualTo(40L << 20);
        pool.trimIfIdle();
        assertThat(pool.pooledBytes()).isZero();
    }
}
