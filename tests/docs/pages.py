"""Reads the examples of a page under docs/."""

import re

import pyarrow as pa

from support.server import ROOT

TABLE = r"((?:^\|.*\n)+)"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def cells(table):
    """A Markdown table's heading and rows."""
    heading, _, *rows = ([cell.strip().strip("`") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    return heading, rows


def rows_under(text, heading):
    """The rows of the first table whose heading starts so."""
    return next(cells(table)[1] for table in re.findall(TABLE, text, re.MULTILINE) if table.startswith(f"| {heading}"))


def inputs(text):
    """The tables that follow a line with nothing but their name."""
    tables = {}
    for name, table in re.findall(r"^`(\w+)`\n\n" + TABLE, text, re.MULTILINE):
        heading, rows = cells(table)
        values = [[int(cell) if cell.isdigit() else cell or None for cell in row] for row in rows]
        tables[name] = pa.Table.from_pylist([dict(zip(heading, row, strict=True)) for row in values])
    return tables


def shown(value, null=""):
    return null if value is None else str(value).lower() if isinstance(value, bool) else str(value)
