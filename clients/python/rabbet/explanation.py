"""How a join is run: as text, and in a notebook as a picture."""

import textwrap
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

_IN_HEADING = ("table", "algorithm", "how", "inputs", "estimated_rows", "rows", "seconds")
_LINE_CHARACTERS = 44
_CHARACTER_WIDTH = 7.3
_LINE_HEIGHT = 16
_PADDING = 8
_GAP = 28


@dataclass(frozen=True, repr=False)
class Explanation:
    """A plan. `text` is a readable tree; `plan` is its root node, with `algorithm` or `table`, and `inputs`."""

    text: str
    plan: dict[str, Any]

    def __repr__(self) -> str:
        return self.text

    def to_svg(self) -> str:
        """The plan as a picture: the result on top, and under each join its driving side first."""
        box = _Box(self.plan)
        size = {"width": str(box.tree_width + 2), "height": str(box.tree_height + 2)}
        svg = Element("svg", {"font-family": "monospace", "font-size": "12", **size})
        svg.set("xmlns", "http://www.w3.org/2000/svg")
        svg.set("viewBox", f"0 0 {size['width']} {size['height']}")
        box.draw(svg, 1, 1)
        return tostring(svg, encoding="unicode")

    def _repr_svg_(self) -> str:
        return self.to_svg()


def _lines(node: dict[str, Any]) -> list[str]:
    facts = [
        node["table"] if "table" in node else f"{node['algorithm']} {node['how']} join",
        f"about {node['estimated_rows']:,} rows expected",
    ]
    if "rows" in node:
        facts.append(f"{node['rows']:,} rows in {1000 * node['seconds']:.1f} ms")
    for name, value in node.items():
        if name not in _IN_HEADING:
            facts.append(f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}")
    # XML has no way to write most control characters.
    shown = ("".join(letter if letter.isprintable() else "?" for letter in fact) for fact in facts)
    return [line for fact in shown for line in textwrap.wrap(fact, _LINE_CHARACTERS, max_lines=4, placeholder=" ...")]


class _Box:
    """A node, centred over its inputs."""

    def __init__(self, node: dict[str, Any]) -> None:
        self.lines = _lines(node)
        self.inputs = [_Box(child) for child in node["inputs"]]
        self.width = round(_CHARACTER_WIDTH * max(map(len, self.lines))) + 2 * _PADDING
        self.height = _LINE_HEIGHT * len(self.lines) + 2 * _PADDING
        self.inputs_width: int = sum(child.tree_width + _GAP for child in self.inputs) - _GAP
        self.tree_width: int = max(self.width, self.inputs_width)
        self.tree_height: int = self.height + max((_GAP + child.tree_height for child in self.inputs), default=0)

    def draw(self, svg: Element, left: int, top: int) -> None:
        def add(tag: str, **attributes: object) -> Element:
            return SubElement(svg, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})

        middle, bottom = left + self.tree_width // 2, top + self.height
        x = middle - self.width // 2
        colour = "#dbeafe" if self.inputs else "#f3f4f6"
        add("rect", x=x, y=top, width=self.width, height=self.height, rx=6, fill=colour, stroke="#64748b")
        for number, line in enumerate(self.lines, start=1):
            y, weight = top + _PADDING + _LINE_HEIGHT * number - 4, "bold" if number == 1 else "normal"
            add("text", x=x + _PADDING, y=y, fill="#111827", font_weight=weight).text = line
        left = middle - self.inputs_width // 2
        for child in self.inputs:
            add("line", x1=middle, y1=bottom, x2=left + child.tree_width // 2, y2=bottom + _GAP, stroke="#64748b")
            child.draw(svg, left, bottom + _GAP)
            left += child.tree_width + _GAP
