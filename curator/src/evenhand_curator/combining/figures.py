"""What `combined.json` holds."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath

import numpy as np

from evenhand_curator.auditing.comparisons import Comparer
from evenhand_curator.auditing.figures import Judgement, judgement
from evenhand_curator.auditing.strata_figures import StrataFigures, strata_figures
from evenhand_curator.auditing.suppression import Mask
from evenhand_curator.auditing.tally import CELLS
from evenhand_curator.combining.agreement import require_alike, shared_groups
from evenhand_curator.combining.joint import Joint
from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_curator.settings import About
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class Member(Record):
    signer: str
    release: str
    date: str
    people: int | None
    submission: int | None
    look: int | None
    signed_verdict: Verdict
    bounded: bool
    """Some of its counts are hidden, and known only between bounds."""
    obstacle: str | None
    """A finding of its own that blocks a pass: "useless", "top", "threshold" or "hidden"."""


class CombinedFigures(Judgement):
    caveats: list[str] = []
    outcome: str
    positive: str
    protected: list[str]
    about: About
    audits: dict[str, Member]
    strata: StrataFigures | None


def combined(
    by_file: Mapping[str, SignedAudit], same_groups: Mapping[str, str], same_question: bool
) -> CombinedFigures:
    require_alike(by_file, same_question)
    # In one order, whatever order they were named in.
    files = dict(sorted(_names(by_file).items()))
    by_file = {file: by_file[file] for file in files.values()}
    joint = Joint.of(dict(zip(files, by_file.values(), strict=True)), *shared_groups(by_file, same_groups))
    mask, audits = Mask.nothing(len(joint.covered)), list(by_file.values())
    judged, groups, sums = judgement(joint, mask), {}, joint.bounds.shown.sum(axis=0)
    for (name, group), cells in zip(judged.groups.items(), sums, strict=True):
        counts = {cell: _count(count) for cell, count in zip(("n", *CELLS), [cells.sum(), *cells], strict=True)}
        is_hidden = None in counts.values()
        groups[name] = group.model_copy(update=counts | {"hidden": is_hidden, "approximate": is_hidden})
    rows, people = np.array([[audit.rows_judged, audit.people] for audit in audits], float).sum(axis=0)
    if any(audit.leaves_the_treated_out for audit in audits):
        rows, people = sums.sum(), np.nan
    whole = {
        "rows": _count(rows),
        "people": _count(people),
        "groups": groups,
        "min_cell": max(audit.min_cell for audit in audits),
        "one_threshold": all(audit.one_threshold for audit in audits),
    }
    return CombinedFigures(
        **dict(judged) | whole,
        outcome=audits[0].outcome,
        positive=audits[0].positive,
        protected=audits[0].protected,
        about=About(outcome=audits[0].about.outcome),
        audits={
            name: Member(
                **audit.model_dump(include={"signer", "release", "date", "people", "submission", "look"}),
                signed_verdict=audit.verdict,
                bounded=bool(is_bounded),
                obstacle=joint.obstacles.get(name),
            )
            for (name, audit), is_bounded in zip(joint.audits.items(), joint.is_bounded, strict=True)
        },
        strata=strata_figures(Comparer(joint, mask)),
    )


def _names(by_file: Mapping[str, SignedAudit]) -> dict[str, str]:
    """Each file under its organisation's name, or else its own or its folder's."""

    def name(path: PurePath, audit: SignedAudit) -> str:
        return audit.about.organisation.strip() or (path.parent.name if path.stem == "audit" else path.stem)

    plain = {file: name(PurePath(file), audit) for file, audit in by_file.items()}
    uses = Counter(plain.values())
    return {
        own if own and uses[own] == 1 else f"{own} {by_file[file].signer[:8]}".strip(): file
        for file, own in plain.items()
    }


def _count(value: float) -> int | None:
    return None if np.isnan(value) else round(value)
