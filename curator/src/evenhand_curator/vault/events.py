"""What the ledger can record. No event holds anything about a citizen."""

from typing import ClassVar

from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class Event(Record):
    """The ledger fills in these keys when it takes the event."""

    NAME: ClassVar[str]

    number: int = 0
    time: str = ""
    event: str = ""
    user: str | None = None
    """The account that ran the command."""
    previous: str | None = None
    signer: str = ""

    @property
    def date(self) -> str:
        return self.time[:10]


class SetUp(Event):
    NAME = "init"


class Sealed(Event):
    NAME = "seal"


class Rotated(Event):
    NAME = "rotation"
    new_signer: str


class Erased(Event):
    NAME = "erasure"
    deliveries: list[str]


class Studied(Event):
    NAME = "study"
    all_rows: bool


class Described(Studied):
    NAME = "description"


class AboutRelease(Event):
    release: str


class Released(AboutRelease):
    NAME = "release"
    technique: str
    verdict: Verdict
    matchable: bool
    expires: str | None
    supersedes: list[str]


class Batched(AboutRelease):
    NAME = "batch"
    batch: str
    screened: tuple[str, str] | None = None
    """The first and last day of its screenings. Ledgers from before this key lack it."""


class Withdrawn(AboutRelease):
    NAME = "withdrawal"
    batch: str


class Explained(AboutRelease):
    """A citizen's page was written. It does not say whose."""

    NAME = "explanation"


class Expired(AboutRelease):
    NAME = "expiry"


class Answered(AboutRelease):
    """Predictions have come back, so the vendor is known to hold the release."""


class Scored(Answered):
    """Predictions were linked to their people, or a batch's were adjusted."""

    NAME = "scores"
    batch: str | None
    predictions: str | None = None
    adjusted: str | None = None
    places: int | None = None
    capacity: float | None = None
    accepted_fail: bool = False
    corrected: bool = False
    """An earlier list for the same batch gave other scores or decisions."""


class Judged(Answered):
    verdict: Verdict


class Audited(Judged):
    NAME = "audit"
    predictions: str
    submission: int | None
    capacity: float | None = None
    of_adjusted: bool = False


class Adjusted(Audited):
    NAME = "adjustment"
    adjusted: str


class Monitored(Judged):
    NAME = "monitoring"
    pool: str
    look: int
    corrected: int = 0
    """How many outcomes were changed."""
    treated_column: str | None = None
    other_releases: dict[str, Verdict] = {}
    events_cover: tuple[str, str] | None = None
    """The first and last day for which the dated events are complete, if any were given in this run."""
    replaced_events: bool = False


EVENTS: dict[str, type[Event]] = {
    kind.NAME: kind
    for kind in (
        SetUp, Sealed, Rotated, Erased, Studied, Described, Released, Batched, Expired, Scored, Audited, Adjusted,
        Monitored, Withdrawn, Explained,
    )
}  # fmt: skip
