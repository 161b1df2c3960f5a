"""A race's figures as a Markdown table and as a chart."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

ANY_ORDER, IN_ORDER = "Rabbet, any order", "Rabbet, in order"
MOST_LEAD = 10
"""A lead counts for no more in a mean, or two workloads would decide it."""


@dataclass(frozen=True)
class Result:
    name: str
    description: str
    peers: dict[str, float]
    """Seconds, for each peer that has such a join."""
    rabbet: dict[str, float]
    copy: float
    """Seconds to move as many bytes as the join must read and write."""

    def lead(self, mode: str) -> float:
        return min(self.peers.values()) / self.rabbet[mode]


def heading(peers: list[str]) -> str:
    titles = ["workload", "the join", *peers, ANY_ORDER, IN_ORDER, "lead", "lead in order", "times a copy"]
    return f"| {' | '.join(titles)} |\n|---|---|{'--:|' * (len(titles) - 2)}"


def row(result: Result, peers: list[str]) -> str:
    times = [result.peers.get(peer) for peer in peers] + list(result.rabbet.values())
    cells = ["-" if seconds is None else f"{1000 * seconds:,.0f}" for seconds in times]
    ratios = [result.lead(ANY_ORDER), result.lead(IN_ORDER), result.rabbet[ANY_ORDER] / result.copy]
    return f"| {' | '.join([result.name, result.description, *cells, *(f'{ratio:.1f}' for ratio in ratios)])} |"


def summary(results: list[Result]) -> str:
    leads = {mode: [result.lead(mode) for result in results] for mode in (ANY_ORDER, IN_ORDER)}
    return "\n".join(
        f"- {mode}: {geometric_mean(min(lead, MOST_LEAD) for lead in found):.1f}x the best peer"
        f" (geometric mean, no lead counted over {MOST_LEAD}), and {min(found):.2f}x at worst."
        for mode, found in leads.items()
    )


def draw(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.2 + 0.26 * len(results)), layout="constrained")
    axes = figure.add_subplot()
    ranked = sorted(results, key=lambda result: result.lead(IN_ORDER))
    for mode, marker in ((IN_ORDER, "o"), (ANY_ORDER, "x")):
        axes.plot([result.lead(mode) for result in ranked], [result.name for result in ranked], marker, label=mode)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    marks = [0.5, 1, 2, 5, 10, 20, 50, 100]
    axes.set_xticks(marks, [f"{mark}x" for mark in marks])
    axes.set_xlabel("speed against the fastest peer on each workload")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
