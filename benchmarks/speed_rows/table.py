"""A measurement, its peer and its goal, as a line of Markdown."""

from dataclasses import dataclass

HEADER = "| Work | catrag-chain | Peer | Ratio | Goal | Met |\n|---|---|---|---|---|---|"


def figure(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Row:
    """`ours` and `theirs` are in `unit`. The goals bound their ratio, or `ours` if there is no peer."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    def markdown(self) -> str:
        cells = [self.work, f"{figure(self.ours)} {self.unit}", "", "", "", ""]
        judged, times = self.ours, ""
        if self.theirs is not None:
            judged, times = self.ours / self.theirs, "x"
            cells[2:4] = f"{self.peer}: {figure(self.theirs)} {self.unit}", f"{figure(judged)}x"
        if self.at_least is not None:
            cells[4:] = f"at least {self.at_least:g}{times}", "yes" if judged >= self.at_least else "**no**"
        if self.at_most is not None:
            cells[4:] = f"at most {self.at_most:g}{times}", "yes" if judged <= self.at_most else "**no**"
        return f"| {' | '.join(cells)} |"
