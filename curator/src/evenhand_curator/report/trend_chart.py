"""The ratios period by period, under monitoring."""

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from evenhand_curator.language import Language
from evenhand_curator.report.drawing import MOST_SERIES, canvas, series_style
from evenhand_curator.report.ratio_chart import ratio_axis
from evenhand_curator.report.words import SHORT_RATE_NAMES
from evenhand_curator.service.monitoring import Period

_REACH = 4.0


def trend_chart(trend: list[Period], rates: list[str], band: float, description: str, _: Language) -> Markup:
    groups = list(trend[0].ratios)[:MOST_SERIES]
    with canvas(1.9 * len(rates) + 1, description) as drawn:
        panels = drawn.figure.subplots(len(rates), sharex=True, squeeze=False)[:, 0]
        for axes, rate in zip(panels, rates, strict=True):
            ratio_axis(axes, "y", band, _REACH, _)
            axes.set_title(_(SHORT_RATE_NAMES[rate]))
            lines = []
            for place, group in enumerate(groups):
                ratios = [
                    [getattr(period.ratios[group][rate], key) for period in trend] for key in ("value", "low", "high")
                ]
                value, low, high = np.array(ratios, float).clip(1 / _REACH, _REACH)
                periods = 1 + np.arange(len(trend)) + 0.08 * (place - (len(groups) - 1) / 2)
                lines += axes.plot(periods, value, **series_style(place))
                axes.vlines(periods, low, high, color=series_style(place)["color"], linewidth=1)
        panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
        panels[-1].set_xlabel(_("Period"))
        drawn.legend(lines, groups)
    return drawn.svg
