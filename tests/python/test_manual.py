"""The Python examples of the manual run, and their assertions hold."""

import re

import pytest

from rabbet import _default_client
from support.server import ROOT


@pytest.mark.parametrize("page", ["python.md", "protocol.md", "../README.md"])
def test_examples(page, server, monkeypatch):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    monkeypatch.setattr(_default_client, "_client", None)
    monkeypatch.setenv("RABBET_TOKEN", server.token)
    names = {}
    for example in examples:
        # Only a private server takes a folder.
        monkeypatch.setenv("RABBET_URL", "" if "data=" in example else server.url)
        exec(compile(example, page, "exec"), names)
