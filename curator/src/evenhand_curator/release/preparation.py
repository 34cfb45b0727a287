"""`prepare`: split, fit, sanitise and certify. It takes a table and returns a release, with no I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from importlib import import_module
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.auditing.earlier import Earlier
from evenhand_curator.auditing.suppression import publishable
from evenhand_curator.catalogue import AUTO, TECHNIQUES, Traits
from evenhand_curator.certificate.baseline import Baseline
from evenhand_curator.certificate.certificate import Certificate
from evenhand_curator.certificate.choice import Choice, decide
from evenhand_curator.certificate.eligibility import Candidate, candidates, nothing_meets_the_policy, require_allowed
from evenhand_curator.certificate.matching import most_types
from evenhand_curator.certificate.rehearsal import REFERENCE_MODELS
from evenhand_curator.certificate.trial import run_trials
from evenhand_curator.certificate.view import Sides, one_row_each
from evenhand_curator.dataset.people import People
from evenhand_curator.dataset.register import Register, read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.kinds import categorical, kinds_of
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import as_held, delivery_id, outgoing, who_is_who
from evenhand_curator.release.figures import Datasheet, FittedMethod, ReleaseFigures
from evenhand_curator.release.prepared import Prepared
from evenhand_curator.release.split import Split
from evenhand_curator.settings import Settings
from evenhand_curator.side_by_side import meanwhile
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared import __version__
from evenhand_shared.bundle import RESERVED_COLUMNS
from evenhand_shared.errors import BadInput, Refused
from evenhand_shared.progress import step
from evenhand_shared.records import Array

_LEAST_OF_EACH_OUTCOME = 5
_USE_TYPES = "Use --technique auto, and not --own-rows or own_rows = true: it releases types that cannot be matched."


@dataclass(frozen=True)
class History:
    """What earlier releases from the same set-up mean for a new one."""

    split: Split = field(default_factory=Split)
    releases: Sequence[str] = ()
    held_and_matchable: Sequence[str] = ()
    """The vendor is known to hold these, and their rows could be matched with another release's."""
    superseded: Sequence[str] = ()
    published: Sequence[Earlier] = ()
    era: str = ""
    """Changes with each erasure and new key, after which an earlier release cannot be issued again."""

    def allow(self, release: str, technique: str, matchable: bool, remedy: str = _USE_TYPES) -> None:
        if matchable and (others := [held for held in self.held_and_matchable if held != release]):
            raise Refused(
                f"The vendor holds release {others[-1]}, and its rows could be matched with a '{technique}' release; "
                f"the differences would reveal the group. {remedy} --supersede states that this bundle's recipient "
                "does not have the earlier one."
            )


@dataclass(frozen=True)
class Draft:
    """A register that has been split. That settles the release's id, before the slow work begins."""

    id: str
    settings: Settings
    register: Register
    held_back: Array
    split: Split
    history: History

    @classmethod
    def of(cls, data: pd.DataFrame | Table, settings: Settings, secret: Secret, history: History) -> Self:
        with step("Splitting by person"):
            register = read_register(data, settings, secret)
            split, held_back = history.split.extended(register, settings.policy.audit_share)
        if np.bincount(register.outcome[~held_back], minlength=2).min() < _LEAST_OF_EACH_OUTCOME or not held_back.any():
            raise BadInput(
                f"{register.table.source} is too small: training needs {_LEAST_OF_EACH_OUTCOME} rows of each "
                "outcome, besides those held back for the audit. Collect more rows."
            )
        return cls(_release_id(register, held_back, settings, history), settings, register, held_back, split, history)

    def finish(self) -> Prepared:
        settings, people, outcome = self.settings, self.register.people, self.register.outcome
        setup, reference = Setup.of(settings), self.register.groups.reference(settings.roles.reference)
        sides = Sides.split(people, outcome, self.held_back)
        allowed = self._allowed(setup)
        if any(TECHNIQUES[one.technique].needs_torch for one in allowed):
            import_module("torch")
        with meanwhile(partial(Baseline.measure, sides, reference, setup)) as baseline:
            choice = _choose(allowed, sides, reference, setup) if settings.release.technique == AUTO else None
            candidate = choice.candidate if choice else allowed[0]
            setup = candidate.within(setup)
            sanitiser = Sanitiser.fit(candidate.technique, sides.training, sides.training_outcome, setup)
            self._allow(sanitiser.name, sanitiser.traits, setup)
            with step("Sanitising"):
                released = sanitiser.release(people, outcome, ~self.held_back)
            with step("Certifying"):
                certificate = Certificate.issue(sanitiser, released, sides, baseline, reference, setup)
        self.history.allow(self.id, sanitiser.name, certificate.is_matchable, _fewer_types(sanitiser.name, people))
        _refuse_if_worse_than_drop(sanitiser, certificate)
        del sides, baseline
        table = self.register.table
        bundle, rows = outgoing(self.id, released, people.secret, table.frame.index.to_numpy(), self.held_back, outcome)
        before, rehearsed = np.full((2, len(people)), np.nan, np.float32)
        before[self.held_back] = certificate.baseline.rehearsals[REFERENCE_MODELS[0]].score
        rehearsed[self.held_back] = certificate.after[REFERENCE_MODELS[0]].score
        groups = categorical(people.group, people.group_names)
        return Prepared(
            id=self.id,
            settings=settings,
            rows=rows,
            people=who_is_who(
                table,
                people,
                groups,
                settings,
                outcome=outcome,
                before=before,
                rehearsed=rehearsed,
                stands_for_person=one_row_each(people, outcome),
            ),
            register=as_held(table, people, settings),
            technique=sanitiser.name,
            bundle=bundle,
            sanitiser=sanitiser,
            secret=people.secret,
            summary=certificate.summary(),
            figures=self._figures(sanitiser, certificate, choice, bundle, setup),
        )

    def _allowed(self, setup: Setup) -> list[Candidate]:
        """The technique that was named, or those that `auto` may take. What can be refused unfitted is refused here."""
        if (technique := self.settings.release.technique) != AUTO:
            named = Candidate(technique=technique)
            self._allow(technique, named.foreseen(setup), setup)
            return [named]
        allowed = candidates(setup)
        if self.history.held_and_matchable:
            allowed = [one for one in allowed if not one.foreseen(setup).matchable]
            self.history.allow(self.id, AUTO, matchable=not allowed)
        return allowed

    def _allow(self, technique: str, traits: Traits, setup: Setup) -> None:
        require_allowed(technique, traits, setup)
        self.history.allow(self.id, technique, traits.matchable)

    def _figures(
        self,
        sanitiser: Sanitiser,
        certificate: Certificate,
        choice: Choice | None,
        bundle: pd.DataFrame,
        setup: Setup,
    ) -> ReleaseFigures:
        settings, roles, min_cell = self.settings, self.settings.roles, self.settings.policy.min_cell
        entry, shown = TECHNIQUES[sanitiser.name], certificate.suppressed(self.history.published)
        is_near = shown.fairness.models[shown.fairness.model].after.beside_earlier
        return ReleaseFigures(
            release=self.id,
            date=date.today().isoformat(),
            expires=settings.release.expires.isoformat() if settings.release.expires else None,
            version=__version__,
            technique=sanitiser.name,
            certificate=shown,
            choice=choice,
            method=FittedMethod.of(
                sanitiser,
                own_choice=sanitiser.technique.own_choice,
                own_rows=sanitiser.traits.matchable,
                matchable=certificate.is_matchable,
                settings={"seed": setup.seed} | (dict(setup.own(entry.settings_class())) if entry.settings else {}),
                unsteered_groups=[sanitiser.group_names[group] for group in sanitiser.technique.unsteered_groups],
            ),
            datasheet=Datasheet(
                outcome=roles.outcome,
                positive=roles.positive,
                protected=roles.protected,
                person=roles.person,
                training_rows=publishable(int((~self.held_back).sum()), min_cell),
                audit_rows=None if is_near else publishable(int(self.held_back.sum()), min_cell),
                rows_without_outcome=publishable(self.register.rows_without_outcome, min_cell),
                features=kinds_of(bundle.drop(columns=list(RESERVED_COLUMNS))),
                withheld=settings.withheld,
                pooled=sanitiser.lumping.columns,
                left_out=[name for name in settings.features if name not in bundle],
                tell_the_outcome=certificate.baseline.tell_the_outcome,
            ),
            policy=settings.policy,
            about=settings.about,
            earlier_releases=list(self.history.releases),
            superseded=list(self.history.superseded),
        )


def _choose(allowed: list[Candidate], sides: Sides, reference: int, setup: Setup) -> Choice:
    trials = run_trials(allowed, sides.training, sides.training_outcome, reference, setup)
    choice = decide(trials, sorted(allowed, key=lambda one: not one.foreseen(setup).conceals_by_construction))
    if choice is None:
        raise nothing_meets_the_policy(setup)
    return choice


def _fewer_types(technique: str, people: People) -> str:
    """The remedy where so few people share each type that they can be told apart."""
    key, most = TECHNIQUES[technique].types_key, most_types(int(people.person.max()) + 1)
    if key is None or most < 2:
        return "So few people share each row that more must be collected first."
    return f"Too few people share each type: set {key} = {most} or less under [techniques.{technique}] in curator.toml."


def _refuse_if_worse_than_drop(sanitiser: Sanitiser, certificate: Certificate) -> None:
    own, drop = certificate.concealment, certificate.baseline.concealment
    if sanitiser.name != "none" and own.estimate and drop.estimate and own.reveals_more_than(drop):
        raise Refused(
            f"On this table '{sanitiser.name}' reveals more of the group than simply dropping it would (best "
            f"adversary's AUC {own.estimate.value:.2f}, against {drop.estimate.value:.2f}), so nothing was "
            "released. Use --technique lfr or optimized."
        )


def _release_id(register: Register, held_back: Array, settings: Settings, history: History) -> str:
    """How the register was saved, and what the report says or in which language, make no other release."""
    terms = settings.model_dump_json(exclude={"source": True, "about": True, "release": {"language", "device"}})
    context = f"{__version__} {history.era} {terms}"
    return delivery_id(context, register.people, register.outcome, held_back, register.table.frame.index.to_numpy())
