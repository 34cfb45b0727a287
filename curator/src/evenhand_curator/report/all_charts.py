"""The charts as templates reach them, so that a page with none does not load Matplotlib."""

lazy from evenhand_curator.report import (
    comparison_charts,
    ratio_chart,
    score_charts,
    study_charts,
    techniques_chart,
    trend_chart,
)

__all__ = ["comparison_charts", "ratio_chart", "score_charts", "study_charts", "techniques_chart", "trend_chart"]
