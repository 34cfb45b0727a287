"""The part of a signed `audit.json` that combining reads, as any version of Evenhand wrote it."""

from pydantic import ConfigDict

from evenhand_curator.auditing.hidden_rows import HiddenRows
from evenhand_curator.choices import CriterionName
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record

_ANY_NUMBER = 10**7


class _Part(Record):
    model_config = ConfigDict(extra="ignore")


class RateInterval(_Part):
    value: float | None = None
    low: float | None
    high: float | None


class SignedCounts(_Part):
    n: int | None
    tn: int | None
    fp: int | None
    fn: int | None
    tp: int | None


class Group(SignedCounts):
    covered: bool
    hidden: bool
    rates: dict[str, RateInterval]


class _Monitoring(_Part):
    rows_in_use: int | None = None
    treated: dict[str, SignedCounts] | None = None
    treatment_effect: list[float] | None = None
    """None in the first format, where the groups' own counts leave the treated out."""


class _Top(_Part):
    fails: bool


class _Pair(_Part):
    groups: list[str]


class _About(_Part):
    organisation: str = ""
    outcome: str = ""


class SignedAudit(_Part):
    signer: str
    release: str
    date: str
    about: _About
    outcome: str
    positive: str
    protected: list[str]
    criterion: CriterionName
    band: float
    confidence: float
    min_group: int
    tolerance: float = 0
    least_auc: float = 0.5
    min_cell: int
    submission: int | None
    look: int | None
    verdict: Verdict
    usefulness: Verdict
    one_threshold: bool
    rows: int | None
    beside_earlier: bool = False
    people: int | None
    auc: float | None
    auc_interval: RateInterval | None
    groups: dict[str, Group]
    hidden_rows: dict[str, HiddenRows] = {}
    worst_pair: _Pair | None = None
    tops: list[_Top] = []
    monitoring: _Monitoring | None = None

    @property
    def rows_judged(self) -> int | None:
        """Under monitoring `rows` is a total over releases, and the groups' counts are of the one in use."""
        return self.monitoring.rows_in_use if self.monitoring and self.monitoring.treatment_effect else self.rows

    @property
    def most_rows(self) -> int:
        """A number of rows is hidden where it is small, or near to one that was published before."""
        return self.rows_judged or (_ANY_NUMBER if self.beside_earlier else self.min_cell)

    @property
    def rows_a_person(self) -> float:
        return self.rows_judged / self.people if self.rows_judged and self.people else 1

    @property
    def treated(self) -> dict[str, SignedCounts]:
        return (self.monitoring and self.monitoring.treated) or {}

    @property
    def leaves_the_treated_out(self) -> bool:
        return bool(self.monitoring and self.treated and self.monitoring.treatment_effect is None)
