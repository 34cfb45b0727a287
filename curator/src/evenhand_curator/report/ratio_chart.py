"""The ratio plot: each ratio with its interval, against the band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from evenhand_curator.auditing.figures import Judgement, Ratio
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language
from evenhand_curator.report.drawing import BAND, GREY, INK, canvas, number_ticks, short
from evenhand_curator.report.words import SHORT_RATE_NAMES, VERDICT_NAMES

_MOST_GROUPS = 8
_WIDEST = 8.0
_LOOKS = {"pass": ("o", "#146c43"), "fail": ("X", "#a61c1c"), "inconclusive": ("D", "#8a5a00")}


@dataclass(frozen=True)
class Line:
    """A heading where it has no `ratio`."""

    label: str
    ratio: Ratio | None = None
    before: Ratio | None = None


def audit_ratio_chart(figures: Judgement, before: Judgement | None, description: str, _: Language) -> Markup:
    compared = [name for name, group in figures.groups.items() if group.ratios["selection"].verdict]
    lines = []
    for name in sorted(compared, key=lambda name: -(figures.groups[name].n or 0))[:_MOST_GROUPS]:
        own, earlier = figures.groups[name].ratios, before.groups[name].ratios if before else {}
        rates = [
            rate
            for rate in CRITERIA[figures.criterion].judged_rates
            if own[rate].verdict and own[rate].value is not None
        ]
        lines += [Line(name)] * bool(rates) + [
            Line(_(SHORT_RATE_NAMES[rate]), own[rate], earlier.get(rate)) for rate in rates
        ]
    return ratio_chart(lines, figures.band, figures.reference, description, _) if lines else Markup()


def ratio_chart(lines: Sequence[Line], band: float, reference: str, description: str, _: Language) -> Markup:
    values = [
        value for line in lines for one in (line.ratio, line.before) if one for value in (one.value, one.low, one.high)
    ]
    reach = float(
        np.clip(
            np.exp(np.abs(np.log([value for value in values if value] or [1])).max()) * 1.1,
            1.3 / band,
            _WIDEST,
        )
    )
    has_before = any(line.before for line in lines)
    with canvas(1.45 + (0.34 if has_before else 0.27) * len(lines), description) as drawn:
        axes = drawn.figure.subplots()
        ratio_axis(axes, "x", band, reach, _)
        for place, line in enumerate(lines):
            if line.before:
                _mark(axes, line.before, place - 0.2, reach, marker="s", color=GREY, markerfacecolor="white")
            if line.ratio:
                marker, colour = _LOOKS[line.ratio.verdict or "inconclusive"]
                _mark(
                    axes,
                    line.ratio,
                    place + 0.15 * has_before,
                    reach,
                    marker=marker,
                    color=colour,
                    markersize=7,
                )
        axes.set_yticks(range(len(lines)), [short(line.label) for line in lines])
        for label, line in zip(axes.get_yticklabels(), lines, strict=True):
            label.set_fontweight("normal" if line.ratio else "bold")
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(lines) - 0.4, -0.6)
        axes.set_xlabel(_("Ratio to {reference}", reference=short(reference)))
        used = {line.ratio.verdict or "inconclusive" for line in lines if line.ratio}
        keys = {
            _(VERDICT_NAMES[verdict]): Line2D([], [], marker=marker, color=colour, markersize=7)
            for verdict, (marker, colour) in _LOOKS.items()
            if verdict in used
        }
        earlier = {_("Before"): Line2D([], [], marker="s", color=GREY, markerfacecolor="white")} if has_before else {}
        entries = keys | earlier | {_("Allowed band"): Patch(color=BAND)}
        drawn.legend(list(entries.values()), list(entries), columns=3)
    return drawn.svg


def ratio_axis(axes: Axes, along: str, band: float, reach: float, _: Language) -> None:
    """A logarithmic axis, so that half and double lie equally far from 1, with the band shaded."""
    steps = [1 / band, 2, 4] if reach < 3.5 else [2, 4]
    ticks = sorted({1, *(round(tick**sign, 2) for tick in steps for sign in (1, -1) if tick <= reach)})
    axes.set(**{f"{along}scale": "log", f"{along}lim": (1 / reach, reach), f"{along}ticks": ticks})
    axes.minorticks_off()
    span, line = (axes.axvspan, axes.axvline) if along == "x" else (axes.axhspan, axes.axhline)
    span(band, 1 / band, color=BAND)
    line(1, color=INK, linewidth=0.8)
    number_ticks(axes, _, x="g", y=None if along == "x" else "g")


def _mark(axes: Axes, ratio: Ratio, height: float, reach: float, **look: Any) -> None:
    if ratio.value is not None:
        limits = ratio.low or 0, ratio.value, reach if ratio.high is None else ratio.high
        low, value, high = np.clip(limits, 1 / reach, reach)
        axes.add_line(Line2D([low, value, high], [height] * 3, markevery=[1], linewidth=1.8, clip_on=False, **look))
