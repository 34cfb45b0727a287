"""Charts that set strata, or models, beside each other."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup
from matplotlib.lines import Line2D

from evenhand_curator.auditing.models import ModelFigures
from evenhand_curator.auditing.strata_figures import StrataFigures
from evenhand_curator.language import Language
from evenhand_curator.report.drawing import MOST_SERIES, canvas, number_ticks, series_style
from evenhand_curator.report.ratio_chart import Line, ratio_chart

_MOST_STRATA = 100


def strata_chart(strata: StrataFigures, rate: str, band: float, base: str, description: str, _: Language) -> Markup:
    """Each stratum's interval above the pooled one."""
    own = [Line(name, one.ratios[rate]) for name, one in strata.each.items() if one.ratios[rate].value is not None]
    if not 0 < len(own) <= _MOST_STRATA:
        return Markup()
    return ratio_chart([*own, Line(""), Line(_("All, pooled"), strata.pooled[rate])], band, base, description, _)


def models_chart(models: Mapping[str, ModelFigures], description: str, _: Language) -> Markup:
    points = {
        name: (100 * one.worst_gap, one.accuracy)
        for name, one in models.items()
        if one.worst_gap is not None and one.accuracy is not None
    }
    if not points:
        return Markup()
    with canvas(3.2 + 0.12 * len(points), description) as drawn:
        axes, marks = drawn.figure.subplots(), list[Line2D]()
        for place, (gap, accuracy) in enumerate(points.values()):
            look: dict[str, Any] = series_style(place) | {
                "linestyle": "",
                "marker": series_style(place + place // MOST_SERIES)["marker"],
            }
            marks += [axes.add_line(Line2D([gap], [accuracy], **look, markersize=9, clip_on=False))]
        axes.margins(0.2)
        axes.set_xlim(0, 1.15 * max(gap for gap, _accuracy in points.values()) or 1)
        axes.set(xlabel=_("Worst gap, in points"), ylabel=_("Accuracy"))
        number_ticks(axes, _, y=".1%")
        drawn.legend(marks, list(points))
    return drawn.svg
