"""One chart of techniques: accuracy against concealment, with each one's fidelity and legal traits."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from evenhand_curator.certificate.concealment import CONCEALED_AUC
from evenhand_curator.language import Language
from evenhand_curator.report.drawing import BAND, canvas, number_ticks, series_style

_LEFT, _MARGIN = 0.44, 0.025
_MARKERS = "osD^v<>p*hX"


@dataclass(frozen=True)
class Point:
    name: str
    adversary_auc: float | None
    auc: float | None
    fidelity: float | None
    uses_group: bool
    uses_chance: bool


def techniques_chart(points: Sequence[Point], description: str, _: Language) -> Markup:
    """A mark is filled where scoring needs neither the group nor chance."""
    shown = [point for point in points if None not in (point.adversary_auc, point.auc)]
    if not shown:
        return Markup()
    with canvas(3.2 + 0.22 * len(shown), description) as drawn:
        axes = drawn.figure.subplots(
            subplot_kw={"xlabel": _("Adversary's AUC"), "ylabel": _("Model's AUC"), "xlim": (_LEFT, 1.03)}
        )
        axes.axvspan(_LEFT, CONCEALED_AUC, color=BAND)
        marks = []
        for place, point in enumerate(shown):
            mark = Line2D(
                [max(point.adversary_auc or 0, _LEFT + 0.01)],
                [point.auc or 0],
                linestyle="",
                marker=_MARKERS[place % len(_MARKERS)],
                markersize=9,
                markeredgewidth=1.6,
                color=series_style(place)["color"],
                fillstyle="none" if point.uses_group or point.uses_chance else "full",
            )
            marks.append(axes.add_line(mark))
        # Never so narrow that a difference within the luck of a trial looks large.
        aucs = [point.auc or 0 for point in shown]
        axes.set_ylim(min(aucs) - _MARGIN, max(aucs) + _MARGIN)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        number_ticks(axes, _, x="g", y=".2f")
        labels = [
            _(
                "{name}: fidelity {fidelity:.2f}; needs {needs}",
                name=one.name,
                fidelity=one.fidelity,
                needs=needs(one, _),
            )
            for one in shown
        ]
        drawn.figure.legend(marks, labels, loc="outside lower center")
    return drawn.svg


def needs(point: Point, _: Language) -> str:
    if point.uses_group:
        return _("group and chance") if point.uses_chance else _("group")
    return _("chance") if point.uses_chance else _("only data")
