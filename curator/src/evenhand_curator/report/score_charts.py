"""Charts of the scores by group: calibration, ROC, and the ratios across thresholds."""

from collections.abc import Mapping, Sequence
from textwrap import fill

from markupsafe import Markup

from evenhand_curator.auditing.curves import Curve
from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language
from evenhand_curator.report.drawing import GREY, MOST_SERIES, canvas, number_ticks, series_style
from evenhand_curator.report.ratio_chart import ratio_axis
from evenhand_curator.report.words import SHORT_RATE_NAMES

_RATIO_REACH = 4.0
_LEAST_POINTS, _LABEL_WIDTH = 3, 32


def largest(curves: dict[str, Curve]) -> dict[str, Curve]:
    def size(name: str) -> int:
        return sum(point.negatives + point.positives for point in curves[name].bins)

    return {name: curves[name] for name in sorted(curves, key=size, reverse=True)[:MOST_SERIES]}


def calibration_chart(curves: dict[str, Curve], description: str, _: Language) -> Markup:
    points = {
        name: [(at.mean_score, at.outcome_share) for at in curve.bins if at.negatives + at.positives]
        for name, curve in largest(curves).items()
    }
    if max(map(len, points.values()), default=0) < _LEAST_POINTS:
        return Markup()
    label = fill(_("Share who {happened}").replace(" = ", "\u00a0=\u00a0"), _LABEL_WIDTH)
    return _lines(points, _("Mean score"), label, "g", description, _)


def roc_chart(curves: dict[str, Curve], description: str, _: Language) -> Markup:
    points = {name: [*((at.fpr, at.tpr) for at in curve.bins), (0, 0)] for name, curve in largest(curves).items()}
    return _lines(points, _(SHORT_RATE_NAMES["fpr"]), _(SHORT_RATE_NAMES["tpr"]), ".0%", description, _)


def threshold_chart(curves: dict[str, Curve], figures: Judgement, description: str, _: Language) -> Markup:
    rates, shown = CRITERIA[figures.criterion].judged_rates, largest(curves)
    if not any(curve.ratios for curve in shown.values()):
        return Markup()
    across = min(len(rates), 2)
    with canvas(2.0 * len(rates) / across + 1.1, description) as drawn:
        panels = drawn.figure.subplots(len(rates) // across, across, sharex=True, sharey=True, squeeze=False)
        lines = {}
        for axes, rate in zip(panels.ravel(), rates, strict=True):
            ratio_axis(axes, "y", figures.band, _RATIO_REACH, _)
            axes.set_title(_(SHORT_RATE_NAMES[rate]))
            for place, (name, curve) in enumerate(shown.items()):
                if points := [(at.threshold, ratio) for at in curve.ratios if (ratio := getattr(at, rate))]:
                    [lines[name]] = axes.plot(*zip(*points, strict=True), **series_style(place), markersize=3)
        for axes in panels[-1]:
            axes.set_xlabel(_("Threshold"))
        drawn.legend(list(lines.values()), list(lines))
    return drawn.svg


def _lines(
    points: Mapping[str, Sequence[tuple[float | None, float | None]]],
    x_label: str,
    y_label: str,
    x_format: str,
    description: str,
    _: Language,
) -> Markup:
    with canvas(3.6, description) as drawn:
        axes = drawn.figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": y_label, "ylim": (-0.03, 1.03)})
        lines = [
            axes.plot(*zip(*own, strict=True), **series_style(place))[0] for place, own in enumerate(points.values())
        ]
        axes.grid(color=GREY, alpha=0.2)
        number_ticks(axes, _, x=x_format, y=".0%")
        drawn.legend(lines, list(points))
    return drawn.svg
