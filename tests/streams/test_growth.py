"""A step on a frequent key searches the window, and does not compare its event with every row."""

import numpy as np
import pyarrow as pa
import pytest

import rabbet

ROWS = 4096


def partners(condition, how):
    """Two windows of one key. Comparing an event with the later half of the first rows overflows."""

    def events(times, weights):
        return pa.table(
            {"k": np.ones_like(times), "v": np.full_like(times, 4), "w": weights, "t": times.astype("M8[ms]")}
        )

    first, later = np.arange(ROWS), ROWS + 2 * np.arange(1000)
    stream = rabbet.stream("a", keep="none").join(rabbet.stream("b", keep="all"), on="k", how=how, condition=condition)
    schema = events(first, first).schema
    with rabbet.connect() as client, client.open_stream(stream, {"a": schema, "b": schema}, time="t") as running:
        running.send("b", events(first, np.where(first < ROWS // 2, 1, 2**62)))
        running.send_merged({"a": events(later, later), "b": events(later + 1, later)})
        return running.receive().num_rows


@pytest.mark.parametrize("differs", ["<>", "IS DISTINCT FROM"])
@pytest.mark.parametrize(("how", "rows"), [("semi", 0), ("anti", 1000)])
def test_a_search_for_another_value_skips_the_rows_that_have_the_same(differs, how, rows):
    assert partners(f"l.v * r.w > 0 AND l.v {differs} r.v", how) == rows


def test_a_condition_that_has_no_index_meets_every_row():
    with pytest.raises(rabbet.InvalidRequestError, match=r"overflow|range|fit"):
        partners("l.v * r.w < 0", "semi")
