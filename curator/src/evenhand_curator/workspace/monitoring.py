"""`verify --outcomes` and `--events` in a folder: add to the service record, and audit it."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path

from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.choices import DateOrder, DecimalMark, LanguageCode
from evenhand_curator.dataset.days import as_day
from evenhand_curator.dataset.group_spellings import require_known_groups, respelt
from evenhand_curator.dataset.groups import UNKNOWN
from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.passphrases import Folder
from evenhand_curator.reading.addresses import queries_for
from evenhand_curator.release.delivery import Release
from evenhand_curator.service import monitoring
from evenhand_curator.service.cohort import Cohort, cohort_of
from evenhand_curator.service.outcome_files import TREATED, OutcomeColumns, enter_outcomes, require_horizon_passed
from evenhand_curator.service.record import ServiceRecord
from evenhand_curator.settings import Source
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import history
from evenhand_curator.vault.events import Monitored
from evenhand_curator.vault.releases import Stored
from evenhand_curator.vault.service_record import save_observed
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.audits import Audited, signing
from evenhand_curator.workspace.event_files import EventFiles
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import like_the_register, read_source
from evenhand_curator.workspace.links import keep_listing
from evenhand_curator.workspace.named_lists import NamedLists
from evenhand_curator.workspace.outputs import AUDIT_FILES, require_room
from evenhand_curator.workspace.policies import policy_in_service, under
from evenhand_shared.errors import BadInput
from evenhand_shared.progress import notice


def monitor(
    folder: Folder,
    predictions: Sequence[Path | str] = (),
    outcomes: Path | str | Sequence[Path | str] = (),
    *,
    treated: str | None = None,
    date: datetime.date | str | None = None,
    date_column: str | None = None,
    negative: Sequence[str] = (),
    events: Path | str | Sequence[Path | str] = (),
    event_date: str | None = None,
    through: datetime.date | str | None = None,
    complete: bool = False,
    replace_events: bool = False,
    horizon: int | None = None,
    dates: DateOrder | None = None,
    same_groups: Mapping[str, str] | None = None,
    capacity: float | str | None = None,
    out: Path | str | None = None,
    also_by: Sequence[str] = (),
    language: LanguageCode | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | Sequence[str] | None = None,
) -> Audited:
    """Every linked batch is judged. `predictions` add those never linked, or for this run the audit rows.

    Each database's URL takes one query from `sql`: first the predictions', then the outcomes', then the events'.
    """
    files, event_files = ([own] if isinstance(own, str | Path) else list(own) for own in (outcomes, events))
    out = Path(out or folder)
    given = Source.given(decimal=decimal, sheet=sheet, encoding=encoding, same_groups=same_groups)
    queries = iter(queries_for([*predictions, *files, *event_files], sql))
    if len({not event_files, event_date is None, through is None}) > 1 or (
        (complete or replace_events) and not event_files
    ):
        raise BadInput("--events, --event-date and --through go together: the file, its dates, and its last day.")
    if date and (date_column or not files):
        raise BadInput(
            "--date is the day of the screenings in --outcomes. Give it with that, and not with --date-column."
        )
    if event_files and treated and not files:
        raise BadInput("A list of events lacks the treated who had none. Give who was treated with --outcomes FILE.")
    with working_in(folder) as vault:
        require_room(out, AUDIT_FILES, [*predictions, *files, *event_files], vault)
        named = NamedLists.of(vault, predictions, [next(queries) for _ in predictions], capacity)
        before = record = ServiceRecord.of(named.lists, vault.secret)
        stored = Stored(vault, named.lists[-1].release)
        release = under(stored.load_release(), policy_in_service(stored, capacity=capacity, horizon_days=horizon))
        saved_as = like_the_register(read_settings_if_any(folder) or release.settings, given)
        roles = release.settings.roles.overridden(negative=[*release.settings.roles.negative, *negative])
        unmatched, added, treated_column = 0, None, treated
        columns = OutcomeColumns(roles, treated, date_column, dates, as_day(date, "--date"))
        for file in files:
            table = read_source(file, [roles.outcome, roles.person or "row_id"], saved_as.overridden(sql=next(queries)))
            table = respelt(table, roles, saved_as.same_groups)
            require_known_groups(table, roles, release.register)
            entered = enter_outcomes(record, table, columns, vault.secret)
            require_horizon_passed(record, entered.record, table, release.settings.policy.horizon_days)
            treated_column = treated_column or (TREATED if table.has(TREATED) else None)
            record, unmatched = entered.record, unmatched + entered.unmatched
        if event_files and event_date and (last_day := as_day(through, "--through")):
            given_events = EventFiles(event_files, list(queries), event_date, last_day, dates, complete, replace_events)
            added = given_events.entered(vault, record, release, saved_as)
            record, unmatched = added.record, unmatched + added.unmatched

        cohort = cohort_of(record, release, vault.secret, saved_as.same_groups, unmatched)
        others = _other_verdicts(vault, record, release.id, saved_as.same_groups)
        digest, look = _look(vault, release, cohort)
        audit = _judged(
            vault, release, cohort, Significance(release.settings.policy, named.submission, look), also_by, others
        )
        event = Monitored(
            release=release.id,
            verdict=audit.verdict,
            pool=digest,
            look=look,
            corrected=_corrections(before, record, cohort),
            treated_column=treated_column,
            events_cover=added.cover if added else None,
            replaced_events=replace_events,
            other_releases={one.release: one.verdict for one in others},
        )
        with signing(stored, audit, event, out, language) as audited:
            for batch, (listing, linking) in named.unlinked.items():
                keep_listing(batch, listing, linking)
            save_observed(vault, record.observed_since(before), added.events if added else None)
        return audited


def _judged(
    vault: Vault,
    release: Release,
    cohort: Cohort,
    significance: Significance,
    also_by: Sequence[str] = (),
    others: Sequence[monitoring.ReleaseVerdict] = (),
) -> AuditResult:
    lists, withdrawn = history.lists(vault.ledger).values(), history.withdrawn(vault.ledger)
    linked = [one for one in lists if one.release == release.id and one.batch and one.batch not in withdrawn]
    shares = {one.capacity for one in linked}
    if len(shares) == 1 and (share := shares.pop()):
        rule = Rule.top(share)
    elif linked and all(one.places or one.capacity for one in linked) and cohort.people["decision"].any():
        rule = Rule.top(round(float(cohort.people["decision"].mean()), 3))
    elif linked and linked[-1].places and cohort.people.empty:
        rule = Rule(kind="capacity", places=linked[-1].places)
    else:
        rule = Rule(kind="decisions") if linked else Rule.of(significance.policy, has_decisions=True)
    return monitoring.monitor(release, cohort, significance, also_by, others, rule)


def _other_verdicts(
    vault: Vault, record: ServiceRecord, in_use: str, same_groups: Mapping[str, str]
) -> list[monitoring.ReleaseVerdict]:
    """Each release is judged on its own people, so that a new model inherits neither a pass nor a fail."""
    verdicts = []
    for other in dict.fromkeys(one.release for one in record.lists if one.release != in_use):
        stored = Stored(vault, other)
        release = under(stored.load_release(), policy_in_service(stored))
        if len((cohort := cohort_of(record, release, vault.secret, same_groups)).people):
            verdict = _judged(vault, release, cohort, Significance(release.settings.policy, None, 1)).verdict
            verdicts.append(monitoring.ReleaseVerdict(release=other, verdict=verdict, rows=len(cohort.people)))
    return verdicts


def _look(vault: Vault, release: Release, cohort: Cohort) -> tuple[str, int]:
    # Keyed, since a plain digest of a small cohort would let its outcomes be guessed.
    digest = vault.secret.digest("pool", monitoring.cohort_digest(cohort).encode()).hex()
    earlier = [entry.pool for entry in vault.ledger.events(Monitored) if entry.release == release.id]
    return digest, list(dict.fromkeys([*earlier, digest])).index(digest) + 1


def _corrections(before: ServiceRecord, after: ServiceRecord, cohort: Cohort) -> int:
    old, new = before.entries["outcome"], after.entries["outcome"]
    if corrected := before.entries["screening"][(old != NOT_KNOWN) & (old != new)].nunique():
        notice(f"Outcomes in the record that this corrects: {corrected:,}.")
    if cohort.repeated:
        notice(f"Rows that repeat a screening (the same person and day) and count once: {cohort.repeated:,}.")
    if ungrouped := int((cohort.people["group"] == UNKNOWN).sum()):
        notice(f"Screenings with an outcome but no group: {ungrouped:,}. A file given to --outcomes can supply it.")
    return int(corrected)
