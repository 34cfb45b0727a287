"""Published figures in, one self-contained HTML page out. A page sees nothing that its JSON twin lacks."""

from functools import lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand_curator.auditing.comparisons import SMALL_GROUPS
from evenhand_curator.auditing.suppression import Published
from evenhand_curator.choices import LanguageCode
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.language import Language
from evenhand_curator.report import all_charts, words
from evenhand_curator.report.wording.verdict import percent_format, rule_sentence
from evenhand_shared import __version__
from evenhand_shared.records import Record


def page(template: str, report: Published[Record], language: LanguageCode) -> str:
    if not isinstance(report, Published):
        raise TypeError("A page shows only what may be published.")
    outcome = words.speaking_of(report.content, language).outcome
    return _environment(language, outcome).get_template(template).render(report=report.content)


@lru_cache(maxsize=4)
def _environment(language: LanguageCode, outcome: str) -> Environment:
    """Kept, since it holds the compiled templates."""
    _ = Language(language, outcome)

    def shown(value: float | None, spec: str = ",") -> str:
        return "–" if value is None else _.format_field(value, spec)

    environment = Environment(
        loader=PackageLoader("evenhand_curator.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants costs more than it saves in a page that is rendered once
    )
    environment.filters.update(
        shown=shown,
        percent=lambda share: shown(share, percent_format(share)),
        group_name=lambda name: _("Small groups together") if name == SMALL_GROUPS else name,
        rule_sentence=lambda figures: rule_sentence(figures, _),
        translated=lambda text: _(text),
        rate_name=lambda rate: _(words.SHORT_RATE_NAMES[rate]),
        ratio_name=lambda rate: _("{rate}, ratio", rate=_(words.SHORT_RATE_NAMES[rate])),
        criterion_name=lambda criterion: _(words.CRITERION_NAMES[criterion]),
    )
    environment.globals.update(
        _=_,
        ngettext=_.ngettext,
        words=words,
        criteria=CRITERIA,
        percent_format=percent_format,
        charts=all_charts,
        version=__version__,
    )
    return environment


def framed(html: str) -> str:
    """A page inside a notebook, where neither's style may touch the other."""
    return Markup('<iframe sandbox srcdoc="{}" style="width:100%;height:44rem;border:0"></iframe>').format(html)
