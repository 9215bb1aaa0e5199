"""Draws the page's charts as SVG, with Altair.

No text from an event is ever a chart's data, since Vega misreads a value such as `constructor`.
The data has numbers and colours only, and an axis looks its labels up in a list.
"""

from collections import Counter
from datetime import date, timedelta
from typing import Any

import altair as alt
import vl_convert

from .answers import Answers
from .versions import FEWEST_RUNS
from .wording import plain

# A chart is drawn at two widths, since a shrunken one has labels too small to read.
WIDE, NARROW = 780, 330
MISTAKES, FAILURES = "#d6334a", "#7a8699"
MOST_PERIODS, MOST_VERSIONS = 36, 30
_QUARTERS = [0, 0.25, 0.5, 0.75, 1]

_AGENT_COLOURS = ("#e8833a", "#12a594", "#8e6ee6", "#3d8be8", "#dd5b9b", "#8aab28", "#d6b016")
_FIXED_COLOURS = ("claude-code", "codex", "cursor", "gemini-cli", "github-copilot")
_REMAINING_AGENTS = "#a8795a"
_OPERATOR_COLOURS = {"interactive": "#5d6b80", "ci": "#9aa5b5"}
_REMAINING_OPERATORS = "#c9cfd8"


def colours_of(agents: list[str], everyone: list[str]) -> dict[str, str]:
    """A colour for each name, in the order of stacking. Agents are bright, and the rest grey."""
    fixed = dict(zip(_FIXED_COLOURS, _AGENT_COLOURS, strict=False))
    free = (each for each in _AGENT_COLOURS if each not in map(fixed.get, agents))
    colours = {name: fixed.get(name) or next(free, _REMAINING_AGENTS) for name in agents}
    for name in (*_OPERATOR_COLOURS, *everyone):
        colours.setdefault(name, _OPERATOR_COLOURS.get(name, _REMAINING_OPERATORS))
    return colours


def shares_in_all(by_who: dict[str, int], colours: dict[str, str], width: int) -> str:
    """One bar that is split by who ran the program, for events that show no trend."""
    bar = (
        alt.Chart({"values": _layers(by_who, colours)})
        .mark_bar(aria=False)
        .encode(
            x=alt.X("share:Q", axis=_percent_axis(values=_QUARTERS)).scale(domain=[0, 1]),
            color=alt.Color("colour:N", scale=None),
            order="layer:Q",
        )
    )
    return _svg(bar, [], width, height=76)


def shares_over_time(over_time: Answers, colours: dict[str, str], width: int) -> str:
    """A bar for each period, split by who ran the program. A thin period's bar is faint."""
    unit = over_time["unit"]
    periods = {each["start"]: each["by_who"] for each in over_time["periods"]}
    starts = _every_start(min(periods), max(periods), unit)
    rows = [
        {**layer, "x": place, "opacity": 1 if sum(by_who.values()) >= FEWEST_RUNS else 0.4}
        for place, start in enumerate(starts)
        if (by_who := periods.get(start.isoformat()))
        for layer in _layers(by_who, colours)
    ]
    labels = [f"{each:%b %Y}" if unit == "month" else f"{each.day} {each:%b}" for each in starts]
    bars = (
        alt.Chart({"values": rows})
        .mark_bar(aria=False)
        .encode(
            x=_labelled_axis(labels, width),
            y=alt.Y("share:Q", axis=_percent_axis(values=_QUARTERS)).scale(domain=[0, 1]),
            color=alt.Color("colour:N", scale=None),
            opacity=alt.Opacity("opacity:Q", scale=None),
            order="layer:Q",
        )
    )
    return _svg(bars, labels, min(width, 60 + 120 * len(labels)))


def rates_by_version(versions: list[Answers], width: int) -> str:
    """Lines for the shares of agents' runs that failed and that had a mistake."""
    versions = versions[-MOST_VERSIONS:]
    rows = [
        {"x": place, "y": rate["count"] / rate["of"], "colour": colour}
        for key, colour in (("failures", FAILURES), ("mistakes", MISTAKES))
        for place, version in enumerate(versions)
        if (rate := version[key]) and rate["of"] >= FEWEST_RUNS
    ]
    labels = [plain(each["version"], 14) for each in versions]
    top = max(0.05, *(row["y"] for row in rows))
    lines = (
        alt.Chart({"values": rows})
        .mark_line(aria=False, strokeWidth=2.5, point=alt.OverlayMarkDef(size=55, aria=False))
        .encode(
            x=_labelled_axis(labels, width),
            y=alt.Y("y:Q", axis=_percent_axis(tickCount=4)).scale(
                domain=[0, min(1, top * 1.1)], nice=True
            ),
            color=alt.Color("colour:N", scale=None),
        )
    )
    return _svg(lines, labels, min(width, 60 + 240 * len(labels)), height=170)


def _layers(by_who: dict[str, int], colours: dict[str, str]) -> list[dict[str, Any]]:
    """The parts of one stacked bar. Names that share a colour make one part."""
    counts: Counter[str] = Counter()
    for name, count in by_who.items():
        counts[colours[name]] += count
    return [
        {"share": counts[colour] / counts.total(), "colour": colour, "layer": layer}
        for layer, colour in enumerate(dict.fromkeys(colours.values()))
        if counts[colour]
    ]


def _every_start(first: str, last: str, unit: str) -> list[date]:
    """The first days of the latest periods, those with no run included."""
    starts = [date.fromisoformat(last)]
    while len(starts) < MOST_PERIODS and starts[0].isoformat() > first:
        before = starts[0] - timedelta(days=7 if unit == "week" else 1)
        starts.insert(0, before.replace(day=1) if unit == "month" else before)
    return starts


def _labelled_axis(labels: list[str], width: int) -> alt.X:
    """An axis of places that shows as many of their labels as fit, the last one always."""
    room = (width - 50) // (7 * max(map(len, labels)) + 16)
    places = list(range(len(labels)))
    shown = places[:: -((len(labels) - 1) // max(room, 1) + 1)]
    axis = alt.Axis(title=None, values=shown, labelExpr="labels[datum.value]", labelAngle=0)
    return alt.X("x:O", axis=axis).scale(domain=places, paddingInner=0.15, paddingOuter=0.3)


def _percent_axis(**options: Any) -> alt.Axis:
    return alt.Axis(title=None, format=".0%", **options)


def _svg(chart: alt.Chart, labels: list[str], width: int, height: int = 230) -> str:
    styled = (
        chart.add_params(alt.param("labels", labels))
        .properties(width=width, height=height, autosize="fit", background="transparent")
        .configure_view(stroke=None)
        .configure_axis(
            aria=False, domain=False, ticks=False, labelPadding=8, labelFontSize=12,
            gridColor="#8886", gridWidth=0.5,
        )
    )  # fmt: skip
    return vl_convert.vegalite_to_svg(styled.to_dict(), allowed_base_urls=[])
