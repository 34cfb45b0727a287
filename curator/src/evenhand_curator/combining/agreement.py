"""Which audits may be combined: one from each curator, on one question, under one policy."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_curator.dataset.groups import UNKNOWN
from evenhand_curator.reading import spelling
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

POLICY_KEYS = ("criterion", "band", "tolerance", "least_auc", "confidence", "min_group")


def require_alike(audits: Mapping[str, SignedAudit], same_question: bool) -> None:
    """`audits` are by the name of their file."""
    if len(audits) < 2:
        raise BadInput("Combining takes the audits of two curators or more. Name each one's audit.json.")
    if empty := [file for file, audit in audits.items() if audit.rows_judged == 0]:
        raise BadInput(f"{empty[0]} has no outcome yet for the release in use. Leave it out, or use its first audit.")
    for (file, one), (other_file, other) in combinations(audits.items(), 2):
        both, organisations = f"{file} and {other_file}", [own.about.organisation.strip() for own in (one, other)]
        if one.signer == other.signer or one.release == other.release:
            raise BadInput(f"{both} come from one curator, so people would count twice. Give only the latest of them.")
        if organisations[0] and organisations[0].casefold() == organisations[1].casefold():
            raise BadInput(
                f"{both} both come from {quoted(organisations[:1])}, so people may count twice. Give only the latest. "
                "If they are about different people, let each set its own `organisation` and audit again."
            )
        if unlike := [key for key in POLICY_KEYS if getattr(one, key) != getattr(other, key)]:
            values = "; ".join(f"{key} is {getattr(one, key)} and {getattr(other, key)}" for key in unlike)
            raise BadInput(f"{both} were judged under unlike policies: {values}. Combine only audits under one policy.")
        questions = [f"{own.outcome} = {own.positive}, by {', '.join(own.protected)}" for own in (one, other)]
        if not same_question and not spelling.keys(questions).duplicated().any():
            raise BadInput(
                f"{both} may answer different questions: {quoted(questions)}. If only the columns' names and "
                "spellings differ, add --same-question."
            )


def shared_groups(audits: Mapping[str, SignedAudit], same_groups: Mapping[str, str]) -> tuple[list[str], list[Array]]:
    """The groups of all audits, and where each audit's groups stand among them."""
    names: list[str] = []
    places = []
    for file, audit in audits.items():
        found = spelling.places(list(audit.groups), list(same_groups))
        own = [name if at < 0 else list(same_groups.values())[at] for name, at in zip(audit.groups, found, strict=True)]
        if spelling.keys(own).duplicated().any():
            raise BadInput(f"--same-group makes two of the groups in {file} one. They must stay apart.")
        names += [name for name, at in zip(own, spelling.places(own, names), strict=True) if at < 0]
        places.append(spelling.places(own, names))
    _require_overlap(list(audits), names, places)
    return names, places


def _require_overlap(files: Sequence[str], names: list[str], places: list[Array]) -> None:
    """A group spelt another way would be left out of the pooling."""
    is_known = np.array(names) != UNKNOWN
    has = np.array([np.isin(np.arange(len(names)), own) & is_known for own in places])
    fullest = int(has.sum(axis=1).argmax())
    for file, own in zip(files, has, strict=True):
        if (own & has[fullest]).sum() < min(own.sum(), 2):
            theirs, others = (quoted(np.array(names)[one], 10) for one in (own, has[fullest]))
            raise BadInput(
                f"{file} has the groups {theirs}, but {files[fullest]} has {others}. If they are spelt differently, "
                "match them with --same-group, such as --same-group Kvinde=K."
            )
