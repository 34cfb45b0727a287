"""Self-contained HTML reports and their JSON twins."""

import lazy_loader  # type: ignore[import-untyped]

# Templates reach the charts through this package, so a page with none does not import Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submodules=["comparison_charts", "ratio_chart", "score_charts", "techniques_chart", "trend_chart"]
)
