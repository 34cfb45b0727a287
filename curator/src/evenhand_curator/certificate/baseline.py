"""What the certificate measures on the data as it is. It owes nothing to the technique, so it need not wait for one."""

from dataclasses import dataclass
from typing import Self

from evenhand_curator.auditing.consistency import Neighbourhoods
from evenhand_curator.certificate.concealment import Concealment
from evenhand_curator.certificate.proxies import proxies
from evenhand_curator.certificate.rehearsal import Rehearsal, rehearsals
from evenhand_curator.certificate.view import Sides
from evenhand_curator.proposing.hindsight import columns_that_tell_the_outcome
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser


@dataclass(frozen=True)
class Baseline:
    rehearsals: dict[str, Rehearsal]
    """With the protected columns. All else is measured without them."""
    concealment: Concealment
    proxies: dict[str, float]
    neighbourhoods: Neighbourhoods | None
    tell_the_outcome: list[str]

    @classmethod
    def measure(cls, sides: Sides, reference: int, setup: Setup) -> Self:
        people, outcome = sides.training, sides.training_outcome
        unchanged = sides.views(Sanitiser.fit("none", people, outcome, setup))
        training, audit = (view.without(people.protected) for view in unchanged)
        judged = audit.once_each()
        return cls(
            rehearsals=rehearsals(*unchanged, people.group_names, reference, setup),
            concealment=Concealment.measure(training, audit, setup),
            proxies=proxies(training, audit, setup),
            neighbourhoods=Neighbourhoods.of(judged.features, judged.person),
            tell_the_outcome=columns_that_tell_the_outcome(people.features, outcome, people.person),
        )
