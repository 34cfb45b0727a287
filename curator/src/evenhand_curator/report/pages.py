"""Published figures in, one self-contained HTML page out. A page sees nothing that its JSON twin lacks."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.auditing.verdict import JUDGED_RATES
from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.report import ratio_chart, score_charts, words
from evenhand_curator.report.trend_chart import trend_chart
from evenhand_shared import __version__


def audit_page(audit: Figures, language: LanguageCode) -> str:
    return page("audit.html", language, audit=audit)


def release_page(report: Figures, language: LanguageCode) -> str:
    return page("release.html", language, report=report)


def page(template: str, language: LanguageCode, **content: Any) -> str:
    _ = Language(language)

    def shown(value: float | None, spec: str = ",") -> str:
        return "–" if value is None else _.format_field(value, spec)

    environment = Environment(
        loader=PackageLoader("evenhand_curator.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        shown=shown,
        translated=lambda text: _(text),
        rate_name=lambda rate: _(words.SHORT_RATE_NAMES[rate]),
        ratio_name=lambda rate: _("{rate}, ratio", rate=_(words.SHORT_RATE_NAMES[rate])),
        criterion_name=lambda criterion: _(words.CRITERION_NAMES[criterion]),
    )
    environment.globals.update(
        _=_,
        words=words,
        judged_rates=JUDGED_RATES,
        ratio_chart=ratio_chart,
        trend_chart=trend_chart,
        score_charts=score_charts,
        version=__version__,
    )
    return environment.get_template(template).render(content)


def framed(html: str) -> str:
    """A page inside a notebook, where neither's style may touch the other."""
    return Markup('<iframe sandbox srcdoc="{}" style="width:100%;height:44rem;border:0"></iframe>').format(html)
