"""The examples of docs/spec.md give what the page says."""

import json
import re

import pytest

from docs.pages import TABLE, cells, inputs, page, rows_under, shown
from support.server import REFUSED

PAGE = page("spec.md")
EXAMPLES = re.findall(r"```json\n([^`]*)```\n\n" + TABLE, PAGE, re.MULTILINE)


@pytest.fixture(autouse=True)
def tables(server):
    for name, table in inputs(PAGE).items():
        server.put(name, table)


def test_every_spec_on_the_page_has_its_result():
    assert len(EXAMPLES) == PAGE.count("```json") > 0


@pytest.mark.parametrize(("spec", "wanted"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_spec_gives_its_table(server, spec, wanted):
    result = server.get(json.loads(spec))
    assert (result.column_names, [list(map(shown, row.values())) for row in result.to_pylist()]) == cells(wanted)


@pytest.mark.parametrize(("expression", "value"), rows_under(PAGE, "Expression | Value"))
def test_an_expression_has_its_value(server, expression, value):
    assert shown(server.get({"table": "trades", "select": expression})[0][0].as_py()) == value


@pytest.mark.parametrize(("fields", "words"), rows_under(PAGE, "Fields | The message holds"))
def test_a_mistake_gets_its_message(server, fields, words):
    with pytest.raises(REFUSED, match=re.escape(words)):
        server.get({"left": "trades", "right": "quotes", **json.loads(f"{{{fields}}}")})
