"""What monitoring adds to an audit's findings."""

from collections.abc import Iterator

from evenhand_curator.language import Language
from evenhand_curator.report.words import people
from evenhand_curator.service.monitoring import LONGEST_WAIT_MONTHS, MonitoredFigures

_MOST_GROUPS = 4


def who_got_the_places(audit: MonitoredFigures, _: Language) -> Iterator[str]:
    """It needs no outcome, so it is known even where treatment leaves the rest open."""
    treated = audit.monitoring.treated or {}
    groups = [(name, group) for name, group in audit.groups.items() if group.covered]
    for name, group in sorted(groups, key=lambda named: -(named[1].n or 0))[:_MOST_GROUPS]:
        if not group.n or group.tp is None or group.fp is None:
            if (share := group.rates["selection"].value) is not None:
                yield _("In the group {group}, about {share:.0%} were flagged.", group=name, share=share)
            continue
        flagged = group.tp + group.fp

        sentence = _.ngettext(
            "In the group {group}, {count:,} of {total:,} was flagged ({share:.1%}).",
            "In the group {group}, {count:,} of {total:,} were flagged ({share:.1%}).",
            flagged,
            group=name,
            total=group.n,
            share=flagged / group.n,
        )
        own = treated[name].n if name in treated else None
        yield sentence if own is None else sentence + " " + _("Treated: {count:,}.", count=own)


def outlook(audit: MonitoredFigures, _: Language) -> Iterator[str]:
    monitoring = audit.monitoring
    pace = people(monitoring.people_a_month or 0, _)
    if monitoring.months_to_settle and monitoring.outlook == "settles":
        yield _.ngettext(
            "At the present {pace} a month, that takes about a month.",
            "At the present {pace} a month, that takes about {count:,} months.",
            monitoring.months_to_settle,
            pace=pace,
        )
    elif monitoring.outlook == "never":
        yield _(
            "With this share flagged and {pace} a month, it will not settle within {years} years. It would help"
            " to flag more, to set a tolerance, or to join with other municipalities.",
            pace=pace,
            years=LONGEST_WAIT_MONTHS // 12,
        )


def left_out(audit: MonitoredFigures, _: Language) -> Iterator[str]:
    unmatched, trained_on = audit.monitoring.unmatched, audit.monitoring.trained_on
    if unmatched is None:
        yield _("A few rows of outcomes match nobody who was scored, and are left out.")
    elif unmatched:
        yield _("Rows of outcomes left out because they match nobody who was scored: {count:,}.", count=unmatched)
    if trained_on is None:
        yield _("A few rows are left out because the model was trained on them.")
    elif trained_on:
        yield _("Rows left out because the model was trained on them: {count:,}.", count=trained_on)
