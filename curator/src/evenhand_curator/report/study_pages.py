"""The pages of a study and of a description, apart from the others because their charts need the certificate."""

from evenhand_curator.auditing.figures import Figures
from evenhand_curator.choices import LanguageCode
from evenhand_curator.report import study_charts
from evenhand_curator.report.pages import page


def study_page(template: str, report: Figures, language: LanguageCode) -> str:
    return page(template, language, report=report, study_charts=study_charts)
