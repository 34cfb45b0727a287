"""What a written report may show, so that no count below `min_cell` can be read or worked out.

A group's people with one outcome form a row of two cells, and a row is hidden whole. A reader is
taken to know each cell's total over all groups, so rows are hidden in company: at least two, with
`min_cell` people between them in each cell. Tables about the same people hide the same rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import Field

from evenhand_curator.auditing.tally import Cases, Tally
from evenhand_curator.dataset.groups import Groups
from evenhand_shared.records import Array, Record

_NEGLIGIBLE_SHARE = 0.02
_NOWHERE = -1


_BY_SUPPRESSION = sentinel("_BY_SUPPRESSION")


class Counted(Record):
    """Figures that hold counts of people."""

    is_exact: bool = Field(False, exclude=True)
    """Made with no mask, for the curator's eyes."""


@dataclass(frozen=True)
class Published[Content: Record]:
    """All that a page or a written JSON accepts. Only `publish` makes one."""

    content: Content
    made: object = field(repr=False)

    def __post_init__(self) -> None:
        if self.made is not _BY_SUPPRESSION:
            raise TypeError("Only publish() makes what may be published.")


def publish[Unpublished: Record](figures: Unpublished) -> Published[Unpublished]:
    if _holds_exact_counts(figures):
        raise TypeError("Exact counts are not for publishing.")
    return Published(figures, _BY_SUPPRESSION)


def _holds_exact_counts(part: object) -> bool:
    if isinstance(part, Counted) and part.is_exact:
        return True
    if isinstance(part, Record | dict):
        part = list(dict(part).values())
    return isinstance(part, list) and any(map(_holds_exact_counts, part))


@dataclass(frozen=True)
class Mask:
    counted_in: Array
    """By group and outcome: whose rates those people enter. Their own, a large group's, or none.

    A large row that is hidden only as company still gets rates. They include the few people whom it
    hides, so they follow from the totals and tell nothing more, and they are marked approximate.
    """
    hidden: Array
    hidden_sizes: Array
    hides_totals: bool
    scores: Array | None = None
    """What stands in for each row's score in an AUC, where the true ones would tell more than the published bins."""
    shift: Array | None = None
    """By group and cell, what turns a count into its stand-in from an earlier report. With it, no total is shown."""

    @classmethod
    def nothing(cls, groups: int) -> Mask:
        own = np.arange(groups)[:, None].repeat(2, axis=1)
        return cls(own, np.zeros((groups, 2), bool), np.zeros(groups, bool), False)

    @classmethod
    def everything(cls, groups: int) -> Mask:
        return cls(np.full((groups, 2), _NOWHERE), np.ones((groups, 2), bool), np.ones(groups, bool), True)

    @property
    def has_rates(self) -> Array:
        return self.counted_in == np.arange(len(self.counted_in))[:, None]

    @property
    def is_whole(self) -> bool:
        """Whether everyone enters some group's rates."""
        return bool((self.counted_in != _NOWHERE).all())

    def counts(self, cells: Array) -> Array:
        return np.where(self.hidden.repeat(2, axis=1), np.nan, cells)

    def basis(self, cells: Array) -> Array:
        """The cells that published rates are made from."""
        rows = np.zeros((len(cells) + 1, 2, 2))
        np.add.at(rows, (self.counted_in, np.arange(2)), cells.reshape(-1, 2, 2))
        return np.where(self.has_rates[..., None], rows[:-1], np.nan).reshape(-1, 4) + (
            0 if self.shift is None else self.shift
        )

    def cases_of(self, cases: Cases, group: int) -> Cases:
        """The rows that a group's published curves are made from."""
        chosen = cases[self.counted_in[cases.groups.codes, cases.outcome] == group]
        alone = Groups([cases.groups.names[group]], np.zeros(len(chosen.outcome), np.intp))
        return replace(chosen, groups=alone)


def mask_for(tallies: Sequence[Tally], min_cell: int, also: Array | bool = False) -> Mask:
    """One mask for tallies of different decisions about the same people. It hides the rows in `also` too."""
    heads = np.concatenate([tally.heads.reshape(-1, 2, 2) for tally in tallies], axis=2)
    sizes = tallies[0].cells.reshape(-1, 2, 2).sum(axis=2)
    small: Array = np.any(is_small(heads, min_cell), axis=2) | also
    small_rows = is_small(heads.reshape(len(heads), 2, -1, 2).sum(axis=3), min_cell).any(axis=2)
    hidden = np.column_stack([_with_company(small[:, y], heads[:, y], sizes[:, y], min_cell) for y in (0, 1)])
    counted_in = np.where(hidden, _NOWHERE, np.arange(len(heads))[:, None])
    for outcome in (0, 1):
        company = hidden[:, outcome]
        together = sizes[company, outcome].sum()
        largest = np.where(company, sizes[:, outcome], -1).argmax()
        others = max(together - sizes[largest, outcome], (company.sum() - 1) * min_cell)
        plentiful = not small[largest, outcome] and not is_small(heads[company, outcome].sum(axis=0), min_cell).any()
        if company.any() and plentiful and others <= _NEGLIGIBLE_SHARE * together:
            counted_in[company, outcome] = largest
    if is_small(heads[:, :, :2].sum(axis=(0, 2)), min_cell).any():
        # So few have one outcome that the other outcome's counts would give them away.
        hidden[:], counted_in[:] = True, _NOWHERE
    hidden_sizes = (hidden & small_rows.any(axis=0)).any(axis=1)
    return Mask(counted_in, hidden, hidden_sizes, bool(is_small(heads.sum(axis=0), min_cell).any()))


def share_a_subtotal(one: Groups, other: Groups) -> bool:
    """Whether some of one's groups hold exactly the same rows as some of the other's, as countries do a region's."""
    overlap = np.zeros((len(one.names), len(other.names)), bool)
    overlap[one.codes, other.codes] = True
    reached = overlap[one.codes[0]]
    for _ in one.names:
        reached = overlap[overlap[:, reached].any(axis=1)].any(axis=0)
    return bool((overlap.any(axis=0) & ~reached).any())


def is_small(counts: Array, min_cell: int) -> Array:
    return (counts > 0) & (counts < min_cell)


def publishable(count: int, min_cell: int) -> int | None:
    return None if 0 < count < min_cell else count


def _with_company(small: Array, heads: Array, sizes: Array, min_cell: int) -> Array:
    hidden = small.copy()
    for group in np.argsort(sizes, kind="stable"):
        if not hidden.any() or (hidden.sum() > 1 and (heads[hidden].sum(axis=0) >= min_cell).all()):
            break
        hidden[group] |= sizes[group] > 0
    return hidden
