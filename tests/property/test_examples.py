"""Cases that the draws find too seldom to guard them."""

from decimal import Decimal

import pyarrow as pa
import pytest

from planner.plans import explain, joins, same, scan, scanned, series
from support.guards import guarded_buffer
from support.session import Session, cut


@pytest.fixture(params=["default", "over Flight"], ids=["in_process", "over_flight"])
def engine(engines, request):
    return engines[request.param]


@pytest.mark.parametrize(
    "search",
    [{"window": {"on": "t", "size": 0}}, {"asof": {"on": "t", "direction": "forward"}}, {"condition": "l.t <= r.t"}],
    ids=str,
)
@pytest.mark.parametrize("algorithm", ["auto", "merge"])
def test_keys_around_the_only_key_of_the_other_side_find_nothing(engine, search, algorithm):
    engine.put("a", pa.table({"k": [1, 2, 3], "t": [1, 1, 1]}))
    engine.put("b", pa.table({"k": [2, 2], "t": [1, 1]}))
    spec = {"left": "a", "right": "b", "on": "k", "how": "semi", "algorithm": algorithm, **search}
    assert engine.get(spec)["k"].to_pylist() == [2]


@pytest.mark.parametrize(
    ("setup", "pushes", "reorders", "filters"),
    [
        ("tiny, 4 threads", True, True, True),
        ("no push-down", False, True, True),
        ("no reordering", True, False, True),
        ("no join filters", True, True, False),
        ("no optimisation", False, False, False),
    ],
)
def test_each_setup_switches_off_what_it_says(engines, setup, pushes, reorders, filters):
    engine = engines[setup]
    for name in "ab":
        engine.put(name, series(2000, k=lambda n: n % 20, j=same))
    engine.put("c", series(3, j=same))
    pair = explain(engine, {"left": "a", "right": "c", "on": "j", "where": "k > 1"})
    chain = explain(engine, {"left": {"left": "a", "right": "b", "on": "k"}, "right": "c", "on": "j"})
    assert bool(scan(pair, "a").get("filters")) == pushes
    assert ("c" in scanned(joins(chain)[1])) == reorders
    assert bool(scan(explain(engine, {"left": "a", "right": "c", "on": "j"}, True), "a").get("join_filters")) == filters


def test_reordering_keeps_a_condition_on_one_table(engines):
    engine = engines["no push-down"]
    engine.put("a", pa.table({"k": [1, 2]}))
    spec = {"left": {"left": "a", "right": "a", "on": "k"}, "right": "a", "on": "k", "condition": "l.k > 1"}
    assert engine.get(spec)["k"].to_pylist() == [2]


@pytest.mark.parametrize("where", ["x = 2", "x = 2 AND _row >= 0"])
def test_a_side_over_a_join_numbers_its_rows_before_it_filters_them(engine, where):
    engine.put("a", pa.table({"x": [1, 2]}))
    side = {"table": {"left": "a", "right": "a", "on": "x"}, "where": where}
    assert engine.get({"left": side, "right": "a", "on": "x", "select": "l._row"}).column(0).to_pylist() == [1]


@pytest.mark.parametrize("algorithm", ["auto", "nested_loop"])
@pytest.mark.parametrize("condition", ["abs(l.x - r.x) <= l.n", "l.x - r.x <= r.n"])
def test_a_band_whose_width_is_a_column_does_not_overflow_at_the_largest_integer(engine, algorithm, condition):
    engine.put("a", pa.table({"x": [2**63 - 1] * 2, "n": [5, 5]}))
    assert engine.get({"left": "a", "right": "a", "condition": condition, "algorithm": algorithm}).num_rows == 4


@pytest.mark.parametrize("algorithm", ["auto", "nested_loop"])
def test_a_band_of_no_width_rounds_as_its_subtraction_does(engine, algorithm):
    engine.put("a", pa.table({"x": [2**53 + 1], "y": [2.0**53]}))
    spec = {"left": "a", "right": "a", "condition": "abs(l.x - r.y) <= 0", "algorithm": algorithm}
    assert engine.get(spec).num_rows == 1


@pytest.mark.parametrize(
    "search", [{"window": {"size": 1}}, {"asof": {"direction": "nearest", "tolerance": 0.5}}], ids=str
)
@pytest.mark.parametrize("times", [{"left_on": "x", "right_on": "y"}, {"left_on": "y", "right_on": "x"}], ids=str)
def test_the_distance_between_an_integer_and_a_float_is_exact(engine, search, times):
    engine.put("a", pa.table({"x": [2**53 + 1], "y": [2.0**53]}))
    [(field, options)] = search.items()
    assert engine.get({"left": "a", "right": "a", "how": "inner", field: options | times}).num_rows == 0


def ways(engine, spec, tables):
    """The result with both tables uploaded, with each streamed, and in process with both borrowed."""
    for name, table in tables.items():
        engine.put(name, table)
    yield engine.get(spec)
    for side in ("left", "right"):
        yield engine.exchange({**spec, side: "$stream"}, tables[spec[side]])
    for how in ("BORROW", "READ") if isinstance(engine, Session) else ():
        yield engine.get(spec, {name: (how, table) for name, table in tables.items()})


def test_dictionaries_that_together_outgrow_their_index(engine):
    words = [f"w{number}" for number in range(600)]
    narrow = pa.dictionary(pa.int8(), pa.string())
    column = pa.chunked_array([pa.array(words[start : start + 100], narrow) for start in range(0, 600, 100)])
    tables = {
        "a": pa.table({"k": column[:400], "v": column[:400]}),
        "b": pa.table({"k": column[200:], "w": column[200:]}),
    }
    for result in ways(engine, {"left": "a", "right": "b", "on": "k", "how": "full", "fill": "default"}, tables):
        assert result.to_pydict() == {"k": words, "v": words[:400] + [""] * 200, "w": [""] * 200 + words[200:]}


def test_a_result_longer_than_its_run_ends_can_count(engine):
    runs = pa.RunEndEncodedArray.from_arrays(pa.array([100, 300], pa.int16()), ["x", "y"])
    tables = {"a": pa.table({"v": runs}), "b": pa.table({"w": runs})}
    values = runs.to_pylist()
    for result in ways(engine, {"left": "a", "right": "b", "how": "cross"}, tables):
        result.validate(full=True)
        assert result.to_pydict() == {"v": [value for value in values for _ in values], "w": values * 300}


KINDS = pa.array([0, 1, 0], pa.int8())
UNUSUAL = {
    "sparse union": pa.UnionArray.from_sparse(KINDS, [pa.array([1, 2, None]), pa.array(["a", "b", "c"])]),
    "dense union": pa.UnionArray.from_dense(
        KINDS, pa.array([0, 0, 1], pa.int32()), [pa.array([1, 2]), pa.array(["b"])]
    ),
    "interval": pa.array([(1, 2, 3), None, (-4, 5, 6)], pa.month_day_nano_interval()),
    "signed zero": pa.array([-0.0, 0.0, float("nan")]),
    "struct of nothing": pa.array([{}, None, {}], pa.struct([])),
    "ordered dictionary": pa.DictionaryArray.from_arrays(KINDS, ["z", "a"], ordered=True),
    "overlapping list views": pa.ListViewArray.from_arrays([2, 0, 1], [2, 3, 1], [1, 2, 3, 4]),
    "required items": pa.array([[1], None, []], pa.list_(pa.field("element", pa.int8(), nullable=False))),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_an_unusual_payload_keeps_its_values_type_and_metadata(engine, name):
    payload = UNUSUAL[name]
    field = pa.field("p", payload.type, metadata={"unit": "m"})
    right = pa.table([[0, 1, 2], payload], pa.schema([pa.field("k", pa.int64()), field]))
    engine.put("a", pa.table({"k": [2, 9, 0, 1, 0]}))
    engine.put("b", right)
    result = engine.get({"left": "a", "right": "b", "on": "k", "how": "left"})
    result.validate(full=True)
    first, second, third = payload.to_pylist()
    assert result.field("p").equals(field, check_metadata=True)
    assert repr(result["p"].to_pylist()) == repr([third, None, first, second, first])


@pytest.mark.parametrize("name", UNUSUAL)
@pytest.mark.parametrize("how", ["BORROW", "READ"])
def test_an_unusual_payload_is_borrowed_in_slices(engines, name, how):
    right = cut(pa.table({"k": [0, 1, 2], "p": UNUSUAL[name]}), 2)
    lent = {"a": (how, pa.table({"k": [2, 9, 0, 1, 0]})), "b": (how, right)}
    result = engines["default"].get({"left": "a", "right": "b", "on": "k", "how": "left"}, lent)
    result.validate(full=True)
    first, second, third = UNUSUAL[name].to_pylist()
    assert repr(result["p"].to_pylist()) == repr([third, None, first, second, first])


def test_structs_match_field_by_name(engine):
    engine.put("a", pa.table({"k": [{"x": 1, "y": 2}, {"x": 2, "y": 1}]}))
    engine.put("b", pa.table({"k": [{"y": 2, "x": 1}]}))
    assert engine.get({"left": "a", "right": "b", "on": "k"})["k"].to_pylist() == [{"x": 1, "y": 2}]


def test_views_outlive_a_reader_whose_text_had_to_be_copied(engines):
    def batch(number):
        text = pa.array([None, f"more than twelve bytes {number:02}"], pa.string_view())
        buffers = [guarded_buffer(buffer) for buffer in [*text.buffers()[:2], text[1].as_buffer()]]
        return pa.record_batch({"k": [number, number], "v": pa.Array.from_buffers(text.type, 2, buffers)})

    reader = pa.RecordBatchReader.from_batches(batch(0).schema, map(batch, range(20)))
    lent = {"a": ("BORROW", pa.table({"k": [3] * 100})), "b": ("READ", reader)}
    spec = {"left": "a", "right": "b", "on": "k", "how": "left", "select": "upper(v) AS v"}
    assert engines["default"].get(spec, lent)["v"].to_pylist() == [None, "MORE THAN TWELVE BYTES 03"] * 100


def test_dictionaries_longer_than_a_frame_are_each_looked_up_by_their_own_entries(engines):
    def chunk(first):
        entries = pa.array([f"key {first + entry}" for entry in range(100)])
        return pa.DictionaryArray.from_arrays(pa.array([7 * row % 100 for row in range(500)]), entries)

    left = pa.table({"k": pa.chunked_array([chunk(0), chunk(50)])})
    right = pa.table({"k": [f"key {number}" for number in range(0, 150, 2)], "half": range(75)})
    spec = {"left": "left", "right": "right", "on": "k", "how": "left"}
    joined = engines["tiny, 4 threads"].get(spec, {"left": ("READ", left), "right": ("BORROW", right)})
    numbers = [int(key.split()[1]) for key in left["k"].to_pylist()]
    assert joined["half"].to_pylist() == [None if number % 2 else number // 2 for number in numbers]


@pytest.mark.parametrize("kind", [pa.decimal128(38, 2), pa.decimal256(50, 2), pa.decimal128(38, 3)], ids=str)
@pytest.mark.parametrize("algorithm", ["hash", "merge"])
def test_wide_decimals_that_outgrow_a_word_do_not_match_their_low_half(engine, kind, algorithm):
    small = [-(2**63), -5, 5, 2**63 - 1]
    large = [2**64 + 5, -(2**64) - 5, 2**63, -(2**63) - 1]
    engine.put("a", pa.table({"k": pa.array([Decimal(n).scaleb(-2) for n in large + small], kind), "row": range(8)}))
    engine.put("b", pa.table({"k": pa.array([Decimal(n).scaleb(-2) for n in small], pa.decimal128(38, 2))}))
    spec = {"left": "a", "right": "b", "on": "k", "how": "semi", "algorithm": algorithm}
    assert engine.get(spec)["row"].to_pylist() == [4, 5, 6, 7]
