"""A table with a column of every kind that files hold, each with a null and its extremes."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa

MOMENT = dt.datetime(2024, 3, 31, 1, 30, 5, 123000)
BEFORE_EPOCH = dt.datetime(1969, 12, 31, 23, 59, 59, 999000)
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])


def every_type():
    def column(kind, first, last):
        return pa.array([first, None, last], kind)

    return pa.table(
        {
            "id": pa.array([1, 2, 3]),
            "flag": column(pa.bool_(), True, False),
            "int8": column(pa.int8(), -128, 127),
            "uint16": column(pa.uint16(), 0, 65535),
            "uint32": column(pa.uint32(), 0, 2**32 - 1),
            "uint64": column(pa.uint64(), 0, 2**64 - 1),
            "float": column(pa.float32(), 0.1, float("inf")),
            "double": column(pa.float64(), 12345678.5, -1e300),
            "cents": column(pa.decimal128(5, 2), Decimal("-999.99"), Decimal("0.10")),
            "wide": column(pa.decimal128(38, 1), Decimal("9" * 37 + ".9"), Decimal("-0.1")),
            "text": column(pa.string(), "", 'Zoë said "hi",\nand left'),
            "bytes": column(pa.binary(), b"\x00\xff", b""),
            "fixed": column(pa.binary(2), b"ab", b"\x00\x01"),
            "uuid": column(pa.uuid(), uuid.UUID(int=1).bytes, uuid.UUID(int=2**127).bytes),
            "day": column(pa.date32(), dt.date(1, 1, 1), dt.date(9999, 12, 31)),
            "clock": column(pa.time64("us"), dt.time(0, 0), dt.time(23, 59, 59, 999999)),
            "local": column(pa.timestamp("ms"), MOMENT, BEFORE_EPOCH),
            "zoned": column(pa.timestamp("us", "Europe/Paris"), MOMENT, BEFORE_EPOCH),
            "span": column(pa.duration("ms"), dt.timedelta(days=1), dt.timedelta(seconds=1.5)),
            "list": column(pa.list_(pa.int64()), [1, None], []),
            "lists": column(pa.list_(pa.list_(pa.string())), [["a"], None, []], [[None, "b"]]),
            "struct": column(POINT, {"x": None, "tags": ["a", None]}, {"x": 2, "tags": None}),
            "structs": column(pa.list_(POINT), [None, {"x": 1, "tags": []}], []),
            "map": column(pa.map_(pa.string(), pa.list_(pa.int32())), [("a", [1]), ("b", None)], []),
            "dotted.name": column(pa.int32(), 1, 2),
        }
    )
