"""The commands of a hand-over: demo, init, prepare, verify, link and check."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from evenhand_curator import workspace
from evenhand_curator.catalogue import AUTO, TECHNIQUES
from evenhand_curator.cli import options
from evenhand_curator.cli.options import HERE, OFFICE
from evenhand_curator.cli.summaries import (
    audit_text,
    bullets,
    finish_audit,
    finish_release,
    release_text,
    with_files,
    wrote,
)
from evenhand_curator.cli.together import demo_together
from evenhand_curator.language import translatable
from evenhand_curator.passphrases import AttendedFolder
from evenhand_curator.reading.addresses import queries_for
from evenhand_shared.errors import BadInput, UnknownKey, Untrusted, quoted
from evenhand_shared.terminal import AsJson, OutFolder, command, finish
from evenhand_vendor.catalogue import Device
lazy from evenhand_curator.settings import Policy
lazy from evenhand_curator.vault.vault import Vault
lazy from evenhand_curator.workspace.demo import demo as run_demo
lazy from evenhand_shared.files import read_bytes
lazy from evenhand_shared.keys import fingerprint, read_public_key
lazy from evenhand_shared.provenance import check_file

commands = Typer()

_AFTER_VERIFY = {
    "pass": translatable("then score new people with `curator transform NEW`"),
    "fail": translatable(
        "do not use the model. Try another technique with `curator prepare`, or as a last resort `curator adjust`"
    ),
    "inconclusive": translatable("`curator verify --outcomes FILE` adds the people from later batches"),
}


@commands.command(epilog="Example: curator demo --out demo")
def demo(
    rows: Annotated[
        int | None,
        Option(
            min=200,
            max=2_000_000,
            metavar="N",
            help="The register's size. Default: 100,000, or 5,000 for each municipality.",
        ),
    ] = None,
    municipalities: Annotated[
        int | None, Option(min=2, max=98, metavar="N", help="Audit in this many small municipalities, and combine.")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Also write the register's raw loan log and screenings.")] = False,
    language: options.LanguageOption = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Run the whole hand-over on a synthetic register, before and after sanitising."""
    if municipalities:
        demo_together(out, municipalities, rows or 5_000, raw, language or "en", as_json)
    rows = rows or 100_000
    with command(as_json):
        before, after = run_demo(out, rows, raw=raw, language=language or "en")
        figures = {"unmitigated": before.audited.audit.figures(), "mitigated": after.audited.audit.figures()}
    finish(
        as_json,
        with_files(
            {"synthetic": True, "rows": rows, **{key: one.model_dump() for key, one in figures.items()}},
            [*before.audited.files, *after.release.files, *after.audited.files],
        ),
        f"A synthetic register of {rows:,} fall screenings is in {out / 'register.csv'}. No row is a real person.\n\n"
        f"1. The vendor trains on the data as it is.\n\n{audit_text(figures['unmitigated'])}\n\n"
        f"2. The curator sanitises it.\n\n{release_text(after.release.report)}\n\n"
        f"3. The same vendor trains on the sanitised bundle.\n\n{audit_text(figures['mitigated'])}",
        f"compare {before.audited.files[0]} with {after.audited.files[0]}; then try `curator init` on your own table",
    )


@commands.command(
    epilog="Example: curator init register.csv --outcome Fall --positive 1 --protected Gender --person CitizenId"
)
def init(
    data: Annotated[str, Argument(help="The register: CSV, Excel, Parquet, SAS, SPSS, Stata, or a database's URL.")],
    outcome: options.Outcome,
    positive: options.Positive,
    protected: options.Protected,
    negative: options.Negative = None,
    reference: options.Reference = None,
    person: options.Person = None,
    exclude: Annotated[list[str] | None, Option(metavar="COL", help="A column to withhold. Repeatable.")] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of codes that look like numbers. Repeatable.")
    ] = None,
    bands: options.Bands = None,
    also_by: options.AlsoBy = None,
    criterion: options.CriterionOption = None,
    no_group: options.NoGroup = False,
    no_chance: options.NoChance = False,
    own_rows: options.OwnRows = False,
    capacity: options.Capacity = None,
    horizon: options.Horizon = None,
    tolerance: Annotated[float | None, Option(help="A difference surely smaller than this passes.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    passphrase: Annotated[bool, Option("--passphrase", help="Protect the new signing key with a passphrase.")] = False,
    replace: Annotated[bool, Option("--replace", help="Replace curator.toml, keeping a copy. Keys are kept.")] = False,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give each column a role, write curator.toml, and make the keys."""
    with command(as_json):
        policy = Policy.given(
            criterion=criterion, group_at_scoring=not no_group, chance_at_scoring=not no_chance, own_rows=own_rows,
            capacity=capacity, horizon_days=horizon, tolerance=tolerance,
        )  # fmt: skip
        done = workspace.init(
            AttendedFolder(out, OFFICE.prompt), data, outcome=outcome, positive=positive, negative=negative,
            protected=protected, reference=reference, person=person, also_by=also_by,
            bands=options.parsed_bands(bands), policy=policy, exclude=exclude or (),
            categorical=categorical or (), decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
            passphrase=passphrase, replace=replace,
        )  # fmt: skip
    settings = done.settings
    lines = [
        f"Read {done.rows:,} rows.",
        f"Columns to release ({len(settings.features):,}): {quoted(list(settings.features), 20)}.",
    ]
    if settings.withheld:
        lines += ["Withheld:", bullets(f"{name}: {reason}" for name, reason in settings.withheld.items())]
    if done.tell_the_outcome:
        lines.append(
            f"Together, {quoted(done.tell_the_outcome, 10)} nearly give the outcome away. If any of them is known only "
            "afterwards, move it to [withheld] in curator.toml."
        )
    if not settings.roles.person:
        lines.append("With no --person column, each row counts as one person, and the table must not change later.")
    finish(
        as_json,
        with_files(
            settings.model_dump(include={"roles", "features", "withheld"})
            | {"rows": done.rows, "fingerprint": done.signer, "tell_the_outcome": done.tell_the_outcome},
            done.files,
        ),
        "\n".join(
            [
                *lines,
                wrote(done.files),
                f"Your key's fingerprint is {done.signer}. Its private half stays in .curator.",
            ]
        ),
        f"read through {out / 'curator.toml'}, then run `curator prepare` in that folder",
    )


@commands.command(epilog="Example: curator prepare --technique lfr")
def prepare(
    technique: Annotated[
        str | None, Option(metavar="T", help=f"One of {', '.join([AUTO, *TECHNIQUES])}. Default: auto.")
    ] = None,
    criterion: options.CriterionOption = None,
    no_group: options.NoGroup = False,
    no_chance: options.NoChance = False,
    own_rows: options.OwnRows = False,
    capacity: options.Capacity = None,
    seed: options.Seed = None,
    supersede: Annotated[bool, Option("--supersede", help="State that the recipient has no earlier bundle.")] = False,
    expires: Annotated[
        datetime | None,
        Option(formats=["%Y-%m-%d"], metavar="DATE", help="Erase its personal data from this day."),
    ] = None,
    encrypt_to: options.EncryptTo = None,
    language: options.LanguageOption = None,
    device: Annotated[Device | None, Option(help="Where lfr is fitted. Default: auto.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Split, sanitise and certify the register, and write the signed bundle and its report."""
    with command(as_json):
        written = workspace.prepare(
            OFFICE, out=out, supersede=supersede, encrypt_to=encrypt_to or (), technique=technique, criterion=criterion,
            seed=seed, expires=expires.date() if expires else None, language=language, device=device,
            group_at_scoring=False if no_group else None, chance_at_scoring=False if no_chance else None,
            own_rows=own_rows or None, capacity=capacity, decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
        )  # fmt: skip
    finish_release(as_json, written.report, written.files)


@commands.command(epilog="Example: curator verify predictions.csv")
def verify(
    predictions: Annotated[
        list[str] | None,
        Argument(help="The vendor's predictions. With --outcomes or --events, only those that were never linked."),
    ] = None,
    capacity: options.Capacity = None,
    outcomes: Annotated[
        list[str] | None, Option(metavar="FILE", help="What later happened to scored people. Repeatable.")
    ] = None,
    date: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="The day of the screening that all the outcomes are about.")
    ] = None,
    date_column: Annotated[
        str | None, Option(metavar="COL", help="The outcomes' column with the day of the screening meant.")
    ] = None,
    treated: Annotated[
        str | None, Option(metavar="COL", help="The outcomes' yes/no column for people who were treated.")
    ] = None,
    negative: options.Negative = None,
    events: Annotated[
        list[str] | None, Option(metavar="FILE", help="A dated list of events, such as falls. Repeatable.")
    ] = None,
    event_date: Annotated[str | None, Option(metavar="COL", help="The events' column of days.")] = None,
    through: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The last day that the events cover.")] = None,
    complete: Annotated[
        bool, Option("--complete", help="An empty file, or a long time without events, really had none.")
    ] = False,
    replace_events: Annotated[
        bool, Option("--replace-events", help="Use these events in place of all earlier ones.")
    ] = False,
    horizon: options.Horizon = None,
    dates: options.Dates = None,
    same_group: options.SameGroup = None,
    also_by: options.AlsoBy = None,
    language: options.LanguageOption = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Queries = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Audit a vendor's predictions by group, and sign the audit. Exit code 0 is pass, 3 fail, 4 inconclusive."""
    with command(as_json):
        if outcomes or events:
            audited = workspace.monitor(
                OFFICE, predictions or [], outcomes or [], treated=treated, date=date, date_column=date_column,
                negative=negative or (), events=events or [], event_date=event_date, through=through,
                complete=complete, replace_events=replace_events, horizon=horizon,
                dates=dates, same_groups=options.parsed_spellings(same_group), capacity=capacity, out=out,
                also_by=also_by or (), language=language, decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
            )  # fmt: skip
        elif len(predictions or []) != 1 or any(
            (treated, date, date_column, negative, event_date, through, horizon, complete, replace_events)
        ):
            raise BadInput(
                "Name one predictions file. Several, and the options about outcomes, are for batches and need "
                "--outcomes FILE or --events FILE."
            )
        else:
            audited = workspace.verify(
                OFFICE, (predictions or [])[0], capacity=capacity, out=out, also_by=also_by or (), language=language,
                decimal=decimal, sheet=sheet, encoding=encoding, sql=queries_for(predictions or [], sql)[0],
            )  # fmt: skip
        figures = audited.audit.figures(audited.language)
    finish_audit(as_json, figures, audited.files, _AFTER_VERIFY)


@commands.command(epilog="Example: curator link predictions.csv --places 60 --out caseworkers.xlsx")
def link(
    file: Annotated[str, Argument(help="Predictions, a bundle or a batch.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .csv or .xlsx file to write.")] = Path("linked.csv"),
    places: Annotated[int | None, Option(min=1, metavar="N", help="Flag this many people, from the top.")] = None,
    capacity: options.Capacity = None,
    accept_fail: Annotated[
        bool, Option("--accept-fail", help="List them although the release failed its audit. This is recorded.")
    ] = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    sql: options.Sql = None,
    as_json: AsJson = False,
) -> None:
    """Turn row ids back into people, and predictions into the caseworkers' list."""
    with command(as_json):
        linked = workspace.link(
            OFFICE, file, out=out, places=places, capacity=capacity, accept_fail=accept_fail,
            decimal=decimal, sheet=sheet, encoding=encoding, sql=sql,
        )  # fmt: skip
    summary: dict[str, object] = {"release": linked.release, "rows": len(linked.table)}
    lines = [f"Linked {len(linked.table):,} rows of release {linked.release}."]
    if listing := linked.listing:
        flagged, tied, left_open = (int(listing.scores[name].sum()) for name in ("decision", "tied", "left_open"))
        summary |= {"rule": listing.rule.model_dump(), "flagged": flagged, "tied": tied}
        lines.append(f"Flagged: {flagged:,}.")
        if listing.further_rows:
            summary["further_rows"] = listing.further_rows
            lines.append(
                f"Each person is listed once, by their latest screening. Further rows: {listing.further_rows:,}."
            )
        if left_open:
            left = listing.rule.places_among(len(linked.table)) - flagged
            lines.append(f"{tied:,} share the score at the cut. They are marked `tied`; a caseworker chooses {left:,}.")
        elif tied:
            lines.append(f"{tied:,} shared the score at the cut, and a random draw chose among them.")
    finish(
        as_json,
        with_files(summary, [linked.file]),
        " ".join([*lines, wrote([linked.file])]),
        f"open {linked.file}. It names people, so never send it to the vendor",
    )


@commands.command(epilog="Example: curator check audit.html")
def check(
    file: Annotated[Path, Argument(help="A bundle, batch, report or audit.")],
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Trust this curator.pub instead of this folder's keys.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say who signed a file, and that it is unchanged. Exit code 5 means that it is not to be trusted."""
    with command(as_json):
        given = key and read_public_key(key)
        try:
            found = check_file(file, read_bytes(file), {fingerprint(given): given} if given else Vault(HERE).keyring)
        except UnknownKey as unknown:
            raise Untrusted(
                f"{file} names a signing key that is not trusted here (fingerprint {unknown.fingerprint}). If "
                "its curator confirms that fingerprint, give their curator.pub with --key."
            ) from None
    finish(as_json, found.to_dict(), str(found), "`curator log` shows where it belongs")
