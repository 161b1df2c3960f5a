"""Draws typed SQL expressions over one table, whose columns are named like keywords."""

import datetime
import math
from decimal import Decimal

import pyarrow as pa

from property.sql import NULL_SAFE, RELATIONS

WORDS = ["", "a", "A", "ab", "abc", "a%c", "a_c", "b", " a ", "Straße", "ÉCOLE", "é", "😀x", "it's", "abc" * 9, "a\nb"]
MOMENTS = [
    "1969-12-31 23:59:59.5",
    "1970-01-01 00:00:00",
    "2024-02-29 12:30:00",
    "2024-03-01 00:00:00",
    "1899-01-31 01:02:03.000004",
]
DAYS = ["1969-12-31", "1970-01-01", "2024-02-29", "2024-03-01", "2023-01-31"]
COLUMNS = {
    "key": ("integer", pa.int64(), [0, 1, -1, 2, 3, 7, -7, 10, 255, 1000, -999]),
    "value": ("integer", pa.int32(), [0, 1, -1, 2, 5, -3, 100, 40_000]),
    "year": ("integer", pa.uint8(), [0, 1, 2, 3, 200, 255]),
    "index": ("double", pa.float64(), [0.0, -0.0, 0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 1e10, 1e-7]),
    "level": ("double", pa.float64(), [0.0, 1.0, -1.25, math.nan, math.inf, -math.inf, 1e300]),
    "size": ("decimal", pa.decimal128(9, 2), list(map(Decimal, ["0", "1", "1.5", "-2.5", "0.05", "-0.01", "1234.56"]))),
    "name": ("text", pa.string(), WORDS),
    "text": ("text", pa.string_view(), WORDS),
    "type": ("text", pa.dictionary(pa.int8(), pa.string()), WORDS),
    "open": ("boolean", pa.bool_(), [True, False]),
    "date": ("date", pa.date32(), list(map(datetime.date.fromisoformat, DAYS))),
    "time": ("moment", pa.timestamp("us"), list(map(datetime.datetime.fromisoformat, MOMENTS))),
    "timestamp": ("moment", pa.timestamp("s"), list(map(datetime.datetime.fromisoformat, DAYS))),
}
LITERALS = {
    "integer": ["0", "1", "2", "3", "(-1)", "(-7)", "10", "255"],
    "double": ["0e0", "1.5e0", "1e-1", "(-2.5e0)", "1e3"],
    "decimal": ["0.0", "1.5", "(-2.5)", "0.05", "0.125", "10.00"],
    "text": ["'" + word.replace("'", "''") + "'" for word in WORDS],
    "boolean": ["TRUE", "FALSE"],
    "date": [f"DATE '{day}'" for day in DAYS],
    "moment": [f"TIMESTAMP '{moment}'" for moment in MOMENTS],
    "interval": [
        f"INTERVAL '{count}' {unit}" for count in (1, 36, -5) for unit in ("SECOND", "MINUTE", "HOUR", "DAY", "MONTH")
    ],
    "pattern": [
        "'a%'",
        "'%c'",
        "'%b%'",
        "'a_c'",
        "'_'",
        "'%'",
        "''",
        "'_x'",
        "'%a%c%c'",
        "'a!%c' ESCAPE '!'",
        "'%_ _%'",
    ],
    "relation": [*RELATIONS, "!=", *NULL_SAFE],
    "not": ["", "NOT"],
    "sign": ["+", "-"],
    "operator": ["+", "-", "*"],
}
# In a form, {kind} stands for an expression of that kind; every {same} in one form is of one kind.
FORMS = {
    "integer": [
        "(CAST({integer} AS BIGINT) {operator} {integer})",
        "({integer} % {integer})",
        "(- CAST({integer} AS BIGINT))",
        "abs({integer})",
        "length({text})",
        "({date} - {date})",
        "yyyymmdd({date})",
        "yyyymmdd({moment})",
        "CAST({decimal} AS BIGINT)",
        "CAST(index AS BIGINT)",
        "CAST({boolean} AS INTEGER)",
        "CAST(CAST({integer} AS VARCHAR) AS BIGINT)",
        "CAST({integer} AS SMALLINT)",
    ],
    "double": [
        "({double} {operator} {number})",
        "({number} {operator} {double})",
        "({number} / nullif({number}, 0))",
        "({double} % nullif({number}, 0))",
        "abs({double})",
        "(- {double})",
        "CAST({number} AS DOUBLE)",
        "CAST(CAST(index AS FLOAT) AS DOUBLE)",
        "CAST(CAST({double} AS VARCHAR) AS DOUBLE)",
        "coalesce({double}, {number})",
    ],
    "decimal": [
        "({decimal} {operator} {decimal})",
        "({decimal} {operator} {integer})",
        "({decimal} % {decimal})",
        "abs({decimal})",
        "(- {decimal})",
        "CAST({decimal} AS DECIMAL(18, 1))",
        "CAST({integer} AS DECIMAL(20, 3))",
        "CAST(index AS DECIMAL(18, 3))",
        "CAST(CAST({decimal} AS VARCHAR) AS DECIMAL(18, 1))",
        "greatest({decimal}, {integer})",
    ],
    "text": [
        "lower({text})",
        "upper({text})",
        "substring({text}, {integer})",
        "substring({text}, {integer}, {integer})",
        "substring({text} FROM {integer} FOR {integer})",
        "({text} || {text})",
        *(f"CAST({{{kind}}} AS VARCHAR)" for kind in ("integer", "boolean", "date", "moment")),
        *(f"CAST({name} AS VARCHAR)" for name in ("size", "index", "level")),
    ],
    "boolean": [
        *["({same} {relation} {same})"] * 3,
        "({number} {relation} {number})",
        "({date} {relation} {moment})",
        "({boolean} AND {boolean})",
        "({boolean} OR {boolean})",
        "({boolean} OR NOT {boolean} AND {boolean})",
        "(NOT {integer} {sign} 1 * key < {integer} AND {text} IS {not} NULL OR {boolean})",
        "(NOT {boolean})",
        "({same} IS {not} NULL)",
        "({boolean} IS {not} TRUE)",
        "({same} {not} BETWEEN {same} AND {same})",
        "({same} {not} BETWEEN {same} AND {same} AND {boolean})",
        "({same} {not} IN ({same}, {same}, {same}))",
        "({same} {not} IN ({same}, NULL) OR {boolean})",
        "({number} {not} IN (1, 1.5, 3, 255, -7))",
        "({number} {not} IN (0, 1, 2, 1.5, 0.05, -2.5, 3, 255, -7, 1e10, {integer}))",
        "({text} {not} IN ('', 'a', 'ab', 'b', 'é', 'Straße', 'x', 'y', 'z', {text}))",
        "({text} {not} LIKE {pattern})",
        "({text} {not} ILIKE {pattern})",
        "({text} LIKE {text})",
        "starts_with({text}, {text})",
        "CAST({number} AS BOOLEAN)",
        "({moment} < now())",
    ],
    "date": ["CAST({moment} AS DATE)", "({date} {sign} value)", "CAST(CAST({date} AS VARCHAR) AS DATE)"],
    "moment": [
        "({moment} {sign} {interval})",
        "({date} {sign} {interval})",
        "({moment} + ({moment} - {moment}))",
        "CAST({date} AS TIMESTAMP)",
        "CAST(CAST({moment} AS VARCHAR) AS TIMESTAMP)",
    ],
}
FOR_ANY_KIND = [
    "coalesce({same}, {same})",
    "coalesce(NULL, {same}, {same})",
    "nullif({same}, {same})",
    "least({same}, {same})",
    "greatest({same}, {same}, {same})",
    "(CASE WHEN {boolean} THEN {same} END)",
    "(CASE WHEN {boolean} THEN {same} WHEN {boolean} THEN NULL ELSE {same} END)",
    "(CASE {integer} WHEN 1 THEN {same} WHEN {integer} THEN {same} ELSE {same} END)",
]


def table(rng, rows):
    return pa.table(
        {
            name: pa.array([None if rng.random() < 0.15 else rng.choice(values) for _ in range(rows)], type_)
            for name, (_, type_, values) in COLUMNS.items()
        }
    )


def expression(rng, kind, depth):
    if kind == "number":
        kind = rng.choice(["integer", "decimal", "double"])
    if kind not in FORMS or depth == 0:
        names = [name for name, (its_kind, _, _) in COLUMNS.items() if its_kind == kind]
        return rng.choice(names if names and rng.random() < 0.7 else LITERALS[kind])
    generic = rng.random() < 0.25
    same = kind if generic else rng.choice(list(FORMS))

    class Holes(dict):
        def __missing__(self, hole):
            return expression(rng, same if hole == "same" else hole, rng.randrange(depth))

    return rng.choice(FOR_ANY_KIND if generic else FORMS[kind]).format_map(Holes())
