"""The charts of a study and of a description."""

import numpy as np
from markupsafe import Markup

from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language
from evenhand_curator.report.drawing import GREY, INK, canvas, number_ticks, series_style, short
from evenhand_curator.report.ratio_chart import Line, ratio_chart
from evenhand_curator.report.words import SHORT_RATE_NAMES
from evenhand_curator.study.distributions import Distribution
from evenhand_curator.study.figures import DiLevel


def pairings_ratio_chart(
    pairings: dict[str, Judgement], before: dict[str, Judgement] | None, description: str, _: Language
) -> Markup:
    """A line for each pairing and rate, for the largest group that is compared with the reference."""
    first = next(iter(pairings.values()))
    group = compared_group(first)
    lines = []
    for rate in CRITERIA[first.criterion].told_rates:
        lines.append(Line(_(SHORT_RATE_NAMES[rate])))
        for name, pairing in pairings.items():
            earlier = before[name].groups[group].ratios[rate] if before else None
            lines.append(Line(name, pairing.groups[group].ratios[rate], earlier))
    return ratio_chart(lines, first.band, first.reference, description, _)


def compared_group(pairing: Judgement) -> str:
    others = [name for name in pairing.groups if name != pairing.reference]
    return max(others, key=lambda name: pairing.groups[name].n or 0)


def di_chart(levels: list[DiLevel], description: str, _: Language) -> Markup:
    with canvas(3.0, description) as drawn:
        axes = drawn.figure.subplots(subplot_kw={"xlabel": _("Repair level"), "ylabel": "AUC"})
        series = {_("Model's AUC"): "auc", _("Adversary's AUC"): "adversary_auc"}
        lines = [
            axes.plot(
                [one.level for one in levels],
                np.array([getattr(one, key) for one in levels], float),
                **series_style(place),
            )[0]
            for place, key in enumerate(series.values())
        ]
        number_ticks(axes, _, y=".2f")
        drawn.legend(lines, list(series))
    return drawn.svg


def bar_chart(values: dict[str, float], label: str, description: str, _: Language) -> Markup:
    with canvas(0.8 + 0.25 * len(values), description) as drawn:
        axes = drawn.figure.subplots(subplot_kw={"xlabel": label})
        axes.barh(
            range(len(values)),
            list(values.values()),
            color=series_style(0)["color"],
            tick_label=[short(name) for name in values],
        )
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.invert_yaxis()
        axes.locator_params(axis="x", nbins=5)
        number_ticks(axes, _, x=".2g", y=None)
    return drawn.svg


def distribution_chart(distribution: Distribution, description: str, _: Language) -> Markup:
    labels, groups = distribution.labels, distribution.shares
    with canvas(1.3 + 0.23 * len(labels), description) as drawn:
        panels = drawn.figure.subplots(1, 2, sharex=True, sharey=True)
        ordered = {} if distribution.kind != "category" else {"linestyle": ""}
        titles = {"positive": _("Had the outcome"), "negative": _("Did not have it")}
        for axes, (outcome, title) in zip(panels, titles.items(), strict=True):
            lines = [
                axes.plot(own[outcome], range(len(labels)), **series_style(place) | ordered)[0]
                for place, own in enumerate(groups.values())
            ]
            axes.set_title(title)
            axes.grid(axis="y", color=GREY, alpha=0.2)
            axes.locator_params(axis="x", nbins=3)
            number_ticks(axes, _, x=".0%", y=None)
        panels[0].set_xlim(left=0)
        panels[0].set_yticks(range(len(labels)), [short(label) for label in labels])
        panels[0].set_ylim(len(labels) - 0.5, -0.5)
        drawn.legend(lines, list(groups))
    return drawn.svg
