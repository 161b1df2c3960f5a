import pyarrow as pa


def test_a_table_comes_back_as_it_was_put(server):
    table = pa.table({"k": [1, None], "v": ["a", "b"]})
    assert server.put("t", table) == {"table": "t", "rows": 2}
    assert server.get({"table": "t"}) == table
