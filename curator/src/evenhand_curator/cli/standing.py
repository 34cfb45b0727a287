"""The command that says where the service stands: status."""

from collections.abc import Iterator

from typer import Typer

from evenhand_curator import workspace
from evenhand_curator.cli.options import OFFICE
from evenhand_curator.cli.summaries import bullets
from evenhand_shared.terminal import AsJson, command, finish
lazy from evenhand_curator.workspace.standing import Status

commands = Typer()


@commands.command(epilog="Example: curator status")
def status(as_json: AsJson = False) -> None:
    """Say where the service stands, and what is due."""
    with command(as_json):
        found = workspace.status(OFFICE)
    due = list(_due(found))
    lines = [*_standing(found), "Due:\n" + bullets(due) if due else "Nothing is overdue."]
    finish(as_json, found.model_dump() | {"due": due}, "\n".join(lines), _next_step(found))


def _standing(found: Status) -> Iterator[str]:
    if not found.release:
        yield "There is no release in use."
        return
    capacity = f", capacity {100 * found.capacity:.3g}%" if found.capacity else ""
    yield f"Release in use: {found.release} ({found.technique}{capacity})."
    yield f"Verdict: {(found.verdict or 'none yet').upper()}."
    for name, one in (("On the people held back", found.audit), ("In service", found.monitoring)):
        if one:
            yield bullets([f"{name}, {one.date}: {one.verdict}. {one.findings[0]}"])
    yield f"Screenings with an outcome: {found.judged:,}. Waiting for one: {found.waiting:,}."
    if found.trained_on:
        yield f"Screenings that are left out, because the model was trained on them: {found.trained_on:,}."
    if (latest := found.monitoring or found.audit) and latest.verdict == "inconclusive":
        months = latest.monitoring.months_to_settle if latest.monitoring else None
        if latest.monitoring and latest.monitoring.outlook == "never":
            yield (
                f"At this pace and share flagged, a verdict in service would take about {months:,} months.\n"
                "More places, more screenings, or `curator combine` with other municipalities would help."
            )
        elif latest.more_people:
            pace = f", which takes {months:,} month(s) at this pace" if months else ""
            audit = "verdict in service" if latest.monitoring else "audit of the people held back"
            yield (
                f"If the groups are treated alike, about {latest.more_people:,} more people would settle the "
                f"{audit}{pace}."
            )


def _due(found: Status) -> Iterator[str]:
    if found.overdue:
        yield f"Screenings that are past their horizon and have no outcome: {found.overdue:,}."
    if found.unlinked_batches:
        yield f"Batches that were never linked: {len(found.unlinked_batches):,}, the last {found.unlinked_batches[-1]}."
    if found.expires_soon:
        yield f"The release expires on {found.expires}, and its record with it."
    if found.newer_release:
        yield f"The newer release {found.newer_release} is not in use yet. `curator transform` will take it."
    if found.expired_releases:
        yield "Some releases have expired. `curator forget --expired` lists what the vendor must delete."


def _next_step(found: Status) -> str:
    if not found.release:
        return "make a release with `curator prepare`"
    if not found.audit:
        return "audit the vendor's predictions with `curator verify predictions.csv`"
    if found.verdict == "fail":
        return (
            "stop using the model. Try another technique with `curator prepare`, or as a last resort `curator adjust`"
        )
    if found.overdue:
        return "add outcomes with `curator verify --outcomes FILE`, or dated events with --events"
    if found.expires_soon:
        return "make the next release with `curator prepare`"
    return (
        "score new people with `curator transform NEW`, and add outcomes as they come with `curator verify --outcomes`"
    )
