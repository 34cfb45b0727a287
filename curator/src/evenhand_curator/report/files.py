"""A report as the files that are written: a page and its JSON twin."""

from evenhand_curator.auditing.suppression import Published
from evenhand_curator.choices import LanguageCode
from evenhand_curator.report import pages
from evenhand_shared.progress import step
from evenhand_shared.records import Record, json_bytes


def report_files(
    name: str, report: Published[Record], language: LanguageCode, template: str | None = None
) -> dict[str, bytes]:
    with step("Writing the report"):
        html = pages.page(f"{template or name}.html", report, language)
        return {f"{name}.html": html.encode(), f"{name}.json": json_bytes(report.content.model_dump(mode="json"))}
