"""The order and the shape of nested inner joins."""

from functools import reduce

import pytest

from planner.plans import explain, joins, same, scanned, series

SHAPES = ["left_deep", "right_deep", "zigzag", "bushy"]


def is_scan(node):
    return "table" in node


def has_shape(plan, shape):
    """The first input of a join probes, and the second is built on."""
    scans = [list(map(is_scan, join["inputs"])) for join in joins(plan)]
    return {
        "left_deep": all(built for _, built in scans),
        "right_deep": all(probing for probing, _ in scans),
        "zigzag": all(map(any, scans)),
        "bushy": not all(map(any, scans)),
    }[shape]


def chain(session, count):
    """Table i has the keys i and i + 1."""
    for i in range(count):
        session.put(f"t{i}", series(50 + 37 * (i % 5), **{f"k{i}": same, f"k{i + 1}": same}))
    return reduce(lambda left, i: {"left": left, "right": f"t{i}", "on": f"k{i}"}, range(1, count), "t0")


def star(session, count):
    session.put("facts", series(5000, **{f"k{i}": lambda n: n % 100 for i in range(count)}))
    for i in range(count):
        session.put(f"d{i}", series(100, **{f"k{i}": same, f"v{i}": same}))
    return reduce(lambda left, i: {"left": left, "right": f"d{i}", "on": f"k{i}"}, range(count), "facts")


@pytest.mark.parametrize("order", ["left", "any"])
@pytest.mark.parametrize("count", [4, 10, 14])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_forced_shape_is_that_shape(session, shape, count, order):
    plan = explain(session, {**chain(session, count), "tree": shape, "order": order}, analyze=True)
    assert has_shape(plan, shape)
    assert plan["rows"] == 50
    for join in joins(plan):
        assert join["keys"]
        assert "note" not in join
        assert join["build"].split(", ") == scanned(join["inputs"][1])


@pytest.mark.parametrize(("tables", "count"), [(star, 4), (star, 12), (chain, 3), (chain, 2)])
def test_an_impossible_shape_is_reported_and_brings_no_cross_product(session, tables, count):
    spec = {**tables(session, count), "tree": "bushy"}
    assert "bushy tree is not possible" in session.act("explain", {"spec": spec})["text"]
    assert all(join["keys"] for join in joins(explain(session, spec)))


def test_as_written_keeps_even_a_cross_product(session):
    star(session, 2)
    dimensions = {"left": "d0", "right": "d1", "how": "cross"}
    plan = explain(session, {"left": dimensions, "right": "facts", "on": ["k0", "k1"], "tree": "as_written"})
    assert plan["inputs"][0]["algorithm"] == "nested_loop"
    assert plan["inputs"][1]["table"] == "facts"


@pytest.mark.parametrize("count", [2, 5, 13])
@pytest.mark.parametrize("shape", ["auto", *SHAPES])
def test_a_written_cross_product_is_avoided_where_keys_offer_a_way_round(session, shape, count):
    star(session, count)
    dimensions = reduce(lambda left, i: {"left": left, "right": f"d{i}", "how": "cross"}, range(1, count), "d0")
    spec = {"left": dimensions, "right": "facts", "on": [f"k{i}" for i in range(count)], "tree": shape}
    assert all(join.get("keys") for join in joins(explain(session, spec)))
    assert session.get(spec).num_rows == 5000


def test_equalities_in_where_serve_as_keys(session):
    star(session, 2)
    crossed = {"left": {"left": "d0", "right": "d1", "how": "cross"}, "right": "facts", "how": "cross"}
    plan = explain(session, {**crossed, "where": "k0 = k0_right AND k1 = k1_right"})
    assert all(join.get("keys") for join in joins(plan))


def test_a_selective_table_is_joined_before_one_that_multiplies(session):
    session.put("a", series(20_000, k=lambda n: n % 20, j=same))
    session.put("b", series(20_000, k=lambda n: n % 20))
    session.put("c", series(20_000, j=same, v=same))
    spec = {"left": {"left": "a", "right": "b", "on": "k"}, "right": {"table": "c", "where": "v < 3"}, "on": "j"}
    assert max(join["rows"] for join in joins(explain(session, spec, analyze=True))) == 3000


@pytest.mark.parametrize(
    "barrier",
    [
        {"how": "left"},
        {"how": "full"},
        {"match": "first"},
        {"asof": {"on": "t"}, "how": "inner"},
        {"window": {"on": "t", "size": 2}},
        {"aggregate": "count(*) AS n", "how": "inner"},
        {"validate": "1:1"},
        {"max_rows": 10**6},
    ],
    ids=str,
)
@pytest.mark.parametrize("shape", ["auto", "right_deep"])
def test_no_table_moves_into_a_join_that_picks_or_checks(session, barrier, shape):
    for name in "ab":
        session.put(name, series(20_000, k=same, t=same))
    session.put("c", series(2, k=same))
    spec = {"left": {"left": "a", "right": "b", "on": "k", **barrier}, "right": "c", "on": "k", "tree": shape}
    assert [node["table"] for node in joins(explain(session, spec))[1]["inputs"]] == ["a", "b"]


@pytest.mark.parametrize("shape", ["auto", *SHAPES])
def test_a_spec_of_128_tables_runs(session, shape):
    session.put("t", series(3, k=same))
    spec = reduce(lambda left, _: {"left": left, "right": "t", "on": "k"}, range(127), "t")
    assert session.get({**spec, "tree": shape}).to_pydict() == {"k": [0, 1, 2]}


@pytest.mark.parametrize(
    "nest",
    [lambda inner, _: {"left": inner, "right": "t", "on": "k"}, lambda inner, _: {"table": inner}],
    ids=["tables", "levels"],
)
def test_a_spec_past_the_limit_is_refused_by_name(session, nest):
    with pytest.raises(ValueError, match="limited to 128 tables"):
        session.get(reduce(nest, range(129), "t"))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_and_an_algorithm_can_be_forced_together(session, shape):
    plan = explain(session, {**chain(session, 4), "tree": shape, "algorithm": "merge"})
    assert has_shape(plan, shape)
    assert {join["algorithm"] for join in joins(plan)} == {"merge"}


def test_reordered_joins_stream_a_result_larger_than_memory_over_flight(start_server):
    server = start_server("--memory", "32M", "--threads", 2)
    server.put("a", series(3000, hot=lambda n: n * 0, k=same))
    server.put("b", series(3000, hot=lambda n: n * 0, v=same))
    server.put("c", series(2000, k=same))
    spec = {"left": {"left": "a", "right": "b", "on": "hot"}, "right": "c", "on": "k", "select": "k * 3000 + v AS n"}

    assert "restore the written order" in server.act("explain", {"spec": spec})["text"]
    assert server.get(spec)["n"].equals(series(2000 * 3000, n=same)["n"])


def test_a_nested_join_can_be_deduplicated_by_its_row_numbers(session):
    session.put("a", series(3, k=lambda n: n * 0, v=same))
    side = {"table": {"left": "a", "right": "a", "on": "k"}, "dedupe": {"by": "k", "keep": "first", "version": "_row"}}
    assert session.get(side).to_pylist() == [{"k": 0, "v": 2, "v_right": 2}]


@pytest.mark.parametrize(
    "either", ["a.x = b.x OR a.y = b.y", "a.x IN (b.x, b.y)", "a.x + 1 = b.x + 1 OR a.y + 1 = b.y + 1"]
)
@pytest.mark.parametrize("third", ["c.hot = b.hot", "c.hot = b.hot AND c.warm = a.warm"])
def test_an_or_of_equalities_is_joined_before_a_frequent_key(session, either, third):
    """Ten rows of `a` have a partner by the OR. Any other first join has a hundred for each row."""
    columns = {"hot": lambda n: n % 10, "warm": lambda n: n // 10 % 10}
    session.put("a", series(1000, x=same, y=lambda n: n + 5000, **columns))
    session.put("b", series(1000, x=lambda n: n + 990, y=lambda n: n + 9000, **columns))
    session.put("c", series(1000, **columns))
    plan = explain(session, {"sql": f"SELECT count(*) FROM b, c, a WHERE {third} AND ({either})"}, analyze=True)
    assert max(join["rows"] for join in joins(plan)) <= 1000


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_an_or_that_also_filters_the_scans_counts_once(session, names):
    for name in names:
        session.put(name, series(1000, k=lambda n: n % 100))
    arms = " OR ".join("(" + " AND ".join(f"{name}.k = {k}" for name in names) + ")" for k in range(20))
    plan = explain(session, {"sql": f"SELECT a.k FROM {', '.join(names)} WHERE {arms}"}, analyze=True)
    last = joins(plan)[0]
    assert last["rows"] == 20 * 10 ** len(names)
    assert last["rows"] / 1.5 < last["estimated_rows"] < last["rows"] * 1.5
