"""Charts as SVG whose text stays text, so that the page gives it its font and its colour."""

import io
import unicodedata
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cropviewer.core.arrays import Floats
from cropviewer.workflows.report.blocks import Column

# Okabe and Ito's, which colour-blind readers tell apart. All show on white and on black.
COLORS = "#2a8fd0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#a08cff", "#8a8f98"
OURS, THEIRS = COLORS[:2]
BAND, GREY = f"{OURS}40", "#8a8f98"
_WIDTH_IN, _HEIGHT_IN, _LEFT_IN, _BOTTOM_IN, _EDGE_IN = 4.8, 3.0, 0.7, 0.5, 0.14
_LETTER_IN, _ROW_IN = 0.085, 0.2
_MOST_IDS, _LONGEST_ID = 30, 5
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cropviewer",  # or the IDs in it are random
    "text.parse_math": False,
    "font.size": 9.5,
    "font.sans-serif": "DejaVu Sans",
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.alpha": 0.25,
    "grid.color": GREY,
    "xtick.color": GREY,
    "ytick.major.size": 0,
}

Arguments = ParamSpec("Arguments")


def _chart(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, Markup]:
    """Gives `draw` its axes, and returns what it drew."""

    @wraps(draw)
    def svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> Markup:
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # which the browser's fonts will have
            figure, text = Figure(), io.StringIO()
            axes = figure.add_subplot()
            _resize(axes, _HEIGHT_IN, _LEFT_IN)
            draw(axes, *arguments, **options)
            nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(text, format="svg", transparent=True, metadata=nothing)
        return Markup(text.getvalue()[text.getvalue().index("<svg") :])

    return svg


@_chart
def histogram(axes: Axes, groups: Sequence[Floats], column: Column, noun: str) -> None:
    """Several groups are drawn over each other, in the order of `COLORS`."""
    every = np.concatenate(groups)
    bins = int(np.clip(2 * len(every) ** 0.4, 5, 30))
    edges = np.asarray(MaxNLocator(bins).tick_values(every.min(), every.max()))
    edges[[0, -1]] = min(edges[0], every.min()), max(edges[-1], every.max())
    for values, color in zip(groups, COLORS, strict=False):
        alpha = 0.85 if len(groups) == 1 else 0.55
        axes.hist(values, edges.tolist(), rwidth=0.94, color=color, alpha=alpha)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.grid(False)
    axes.set_ylabel(noun)
    _name_x(axes, column)


@_chart
def strips(axes: Axes, groups: Mapping[str, Floats], column: Column) -> None:
    """A row for each group, the greatest first: its values, and their mean."""
    names = sorted(groups, key=lambda name: groups[name].mean())
    rows = np.repeat(range(len(names)), [len(groups[name]) for name in names])
    axes.plot(np.concatenate([groups[n] for n in names]), rows, "o", color=OURS, alpha=0.5, mew=0)
    axes.plot([groups[n].mean() for n in names], range(len(names)), "|", c=THEIRS, ms=12, mew=2.5)
    labels = [_shortened(name) for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(-0.6, len(names) - 0.4)
    height_in = max(_HEIGHT_IN, _BOTTOM_IN + _ROW_IN * len(names))
    _resize(axes, height_in, _EDGE_IN + _LETTER_IN * max(map(_letters, labels)))
    _name_x(axes, column)


@_chart
def curves(
    axes: Axes,
    places: Sequence[int],
    titles: Sequence[str],
    lines: Sequence[Floats],
    band: tuple[Floats, Floats] | None,
    column: Column,
) -> None:
    """Over surveys at ascending `places`. Lines are in the order of `COLORS`."""
    named = dict(zip(places, titles, strict=True))
    room, ticks = (max(places) - min(places)) / 3.4, [places[0]]
    for place in places:
        ticks += [place] * (place - ticks[-1] > room)
    axes.set_xticks(ticks, [_shortened(named[place], 12) for place in ticks])
    axes.set_xlim(places[0] - room / 3, places[-1] + room / 3)
    if band:
        axes.fill_between(places, *band, color=BAND, linewidth=0)
    for line, color in zip(lines, COLORS, strict=False):
        axes.plot(places, line, "o-", color=color, markersize=4, linewidth=1.8)
    axes.set_ylim(bottom=0)
    axes.set_ylabel(column.title)
    if column.number.endswith("%"):
        axes.yaxis.set_major_formatter(_percent)


@_chart
def ranked(
    axes: Axes, ids: Sequence[str], estimates: Floats, measured: Floats, column: Column
) -> None:
    """`estimates` is (plots, 3), in order: each value, and its interval's ends."""
    ranks = np.arange(1, len(estimates) + 1)
    width = np.clip(200 / len(ranks), 0.8, 6)
    axes.vlines(ranks, estimates[:, 1], estimates[:, 2], color=BAND, linewidth=width)
    axes.plot(ranks, estimates[:, 0], "o", color=OURS, markersize=np.clip(width, 2, 5), mew=0)
    axes.plot(ranks, measured, "o", color=THEIRS, markersize=4.5, mew=0)
    axes.set_ylabel(column.title)
    axes.xaxis.grid(False)
    if len(ids) <= _MOST_IDS and max(map(_letters, ids)) <= _LONGEST_ID:
        axes.set_xticks(ranks, ids, rotation=90)
    else:
        axes.set(xticks=[], xlabel="Plots, from the least to the greatest")


@_chart
def against(axes: Axes, theirs: Floats, ours: Floats, titles: tuple[str, str]) -> None:
    """Both axes have one range, so that the diagonal is agreement."""
    few = len(ours) < 200
    axes.plot(theirs, ours, "o", color=OURS, alpha=0.7 if few else 0.4, ms=5 if few else 3, mew=0)
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    ends = min(left, bottom), max(right, top)
    axes.plot(ends, ends, "--", color=GREY, linewidth=1, zorder=1)
    axes.set(xlim=ends, ylim=ends, xlabel=titles[0], ylabel=titles[1])


def _resize(axes: Axes, height_in: float, left_in: float) -> None:
    """Margins are set, not fitted: fitting doubles the time, and the browser's font differs."""
    assert isinstance(axes.figure, Figure)
    axes.figure.set_size_inches(_WIDTH_IN, height_in)
    axes.figure.subplots_adjust(
        left_in / _WIDTH_IN, _BOTTOM_IN / height_in, 1 - _EDGE_IN / _WIDTH_IN, 1 - 0.1 / height_in
    )


def _name_x(axes: Axes, column: Column) -> None:
    axes.set_xlabel(column.title)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if column.number.endswith("%"):
        axes.xaxis.set_major_formatter(_percent)


def _percent(share: float, position: float) -> str:
    return f"{round(100 * share, 6):zg}%"


def _shortened(name: str, most: int = 20) -> str:
    """Names often differ only at their ends, so the middle goes."""
    name, half = " ".join(name.split()), most // 2
    return name if len(name) <= most else f"{name[: half - 1]}…{name[-half:]}"


def _letters(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
