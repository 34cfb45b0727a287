"""Fit the prototypes' centres and multipliers, in torch.

The aim is the least mean of w·‖z − centre‖², plus F·Σⱼ ‖vⱼ‖² / pⱼ, where vⱼ is prototype j's sum of tilts
and pⱼ its share of the people. The second term is a χ² distance between the groups. The firmness F grows
with the table, so that the balance is exact but for differences that the sample could not tell from none.

Each round solves for the multipliers on a sample, moves the centres to their members' means, and cools.
Then the centres rest, and the multipliers are corrected by what all rows show, each at its one prototype.
Q is only a model, so the correction includes part of the imbalance that the true groups and outcomes show.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.blind.classes import Classes
from evenhand_curator.techniques.blind.dual import Dual
from evenhand_curator.techniques.blind.geometry import Points, Sites
from evenhand_shared.progress import track
from evenhand_shared.records import Array
from evenhand_vendor.descent import torch_device

_TEMPERATURES = np.geomspace(0.1, 0.005, 10)
"""As shares of the variance of the risk."""
_LEAST_SAMPLE, _SAMPLE_A_PROTOTYPE = 10_000, 160
_START_ROUNDS = 5
_LEAST_SHARE = 0.15
"""Of an even share. A prototype that falls below it is dropped."""
_FIRMNESS_A_PERSON, _MOST_FIRMNESS = 0.02, 20.0
_CORRECTIONS, _PACE = 4, 0.9
_ROUGH, _FINE = 0.03, 0.01
_MODEL_PEOPLE = 100
"""On the trend of the imbalance with risk, Q is trusted as much as the true labels of this many people."""
_LEAST_TRUST = 0.3
_ROWS_AT_ONCE = 8_192


@dataclass(frozen=True)
class Rows:
    position: Tensor
    importance: Tensor
    tilt: Tensor
    true_tilt: Tensor
    weight: Tensor
    """They sum to 1."""

    def __getitem__(self, rows: Tensor | slice) -> Rows:
        return Rows(*(tensor[rows] for tensor in vars(self).values()))

    def sample(self, size: int) -> Rows:
        """Weighted to stand for all. The few rows with a large tilt decide the balance, so they are kept."""
        if len(self.weight) <= size:
            return self
        need = (self.weight * (self.importance.square() + self.tilt.square().sum(1)).sqrt()).double()
        chance = (size * need / need.sum()).clamp(max=1)
        kept = chance.cumsum(0).floor().diff(prepend=chance.new_zeros(1)) > 0
        weight = (self.weight / chance)[kept].float()
        return replace(self[kept], weight=weight / weight.sum())

    def costs(self, centres: Tensor) -> Tensor:
        """Less w·‖z‖², which is the same for every prototype."""
        return torch.addmm(centres.square().sum(1), self.position, centres.T, alpha=-2).mul_(self.importance[:, None])

    def means(self, members: Tensor) -> Tensor:
        mass = self.weight * self.importance
        return members.T @ (mass[:, None] * self.position) / (mass @ members).clamp(min=1e-12)[:, None]

    def nearest(self, centres: Tensor, multipliers: Tensor) -> Tensor:
        parts = (self[start : start + _ROWS_AT_ONCE] for start in range(0, len(self.weight), _ROWS_AT_ONCE))
        return torch.cat([part.costs(centres).addmm_(part.tilt, multipliers.T).min(1).indices for part in parts])

    def totals(self, values: Tensor, segment: Tensor, segments: int) -> Tensor:
        totals = values.new_zeros(segments, values.shape[1])
        return totals.index_put_((segment,), self.weight[:, None] * values, accumulate=True)


@dataclass(frozen=True)
class Problem:
    everyone: Rows
    sample: Rows
    people: Tensor
    """By entry of the tilt, their effective number."""

    def anneal(self, centres: Tensor, temperatures: Array, least: float) -> tuple[Tensor, Tensor, Tensor]:
        """The centres, their multipliers and their shares."""
        rows, count = self.sample, len(centres)
        multipliers, shares = centres.new_zeros(count, len(self.people)), centres.new_full((count, 1), 1 / count)
        for temperature in track(temperatures, "Fitting the prototypes"):
            dual = self._dual(rows.costs(centres), shares, temperature, torch.zeros_like(multipliers))
            multipliers, members = dual.solve(multipliers, _ROUGH)
            mass = (rows.weight * rows.importance) @ members
            kept = (mass >= _LEAST_SHARE / count) & (rows.weight @ members >= least)
            kept[mass.argmax()] = True
            centres, multipliers = rows.means(members)[kept], multipliers[kept]
            shares = mass[kept, None] / mass[kept].sum()
        return centres, multipliers, shares

    def correct(
        self, centres: Tensor, multipliers: Tensor, shares: Tensor, temperature: float
    ) -> tuple[Tensor, Tensor]:
        """The multipliers that best balance all rows, and the imbalance that Q misses under them."""
        costs, shift, tried = self.sample.costs(centres), torch.zeros_like(multipliers), []
        for _ in range(1 + _CORRECTIONS):
            dual = self._dual(costs, shares, temperature, shift)
            multipliers, members = dual.solve(multipliers, _FINE)
            segment = self.everyone.nearest(centres, multipliers)
            missed = _missed(self.everyone, segment, centres[:, :1], shares, self.people)
            gap = self.everyone.totals(self.everyone.tilt, segment, len(centres)) + missed
            allowed = dual.slack * multipliers
            excess = gap - shares * gap.sum(0) - allowed
            tried.append((float((excess.square() / shares).sum()), multipliers, missed))
            shift = _PACE * excess + allowed - members.T @ (self.sample.weight[:, None] * self.sample.tilt)
        return min(tried, key=lambda one: one[0])[1:]

    def _dual(self, costs: Tensor, shares: Tensor, temperature: float, shift: Tensor) -> Dual:
        rows = self.sample
        # No multiplier can change the sum over all prototypes, so each may have its share of that.
        shift = shift - shares * (shift.sum(0) + rows.weight @ rows.tilt)
        firmness = (_FIRMNESS_A_PERSON * self.people).clamp(max=_MOST_FIRMNESS)
        return Dual(costs, rows.tilt, rows.weight, temperature, shift, shares / (2 * firmness))


def fit_sites(points: Points, classes: Classes, count: int, setup: Setup) -> tuple[Sites, Array]:
    """Up to `count` prototypes, and the imbalance in each that Q misses. The rows must be in random order."""
    place, people = torch_device(setup.device), classes.weight.sum()

    def tensor(values: Array) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(values, np.float32), device=place)

    everyone = Rows(*map(tensor, (*vars(points).values(), classes.true_tilt, classes.weight / people)))
    temperatures = (points.position[:, 0].var() + 1e-3) * _TEMPERATURES
    least = 2 * setup.policy.min_cell / people
    count = int(np.clip(1 / (2 * least), 1, count))
    with _one_thread():
        sample = everyone.sample(max(_LEAST_SAMPLE, _SAMPLE_A_PROTOTYPE * count))
        problem = Problem(everyone, sample, tensor(classes.effective_people))
        start = _start(sample, count, np.random.default_rng(setup.seed))
        centres, multipliers, shares = problem.anneal(start, temperatures, least)
        found = centres, *problem.correct(centres, multipliers, shares, temperatures[-1])
    located, balancing, missed = (one.double().cpu().numpy() for one in found)
    return Sites(centres=located, multipliers=balancing), missed


def _missed(rows: Rows, segment: Tensor, risk: Tensor, shares: Tensor, people: Tensor) -> Tensor:
    """The imbalance that the true labels show and Q does not, less what is likely to be their sampling noise.

    Its trend with risk counts the more, the more people there are. The rest counts as far as it exceeds the noise.
    """
    errors = rows.true_tilt - rows.tilt
    missed, noise = (rows.totals(one, segment, len(risk)) for one in (errors, rows.weight[:, None] * errors.square()))
    basis = torch.cat([torch.ones_like(risk), risk], 1).double()
    weighted = basis * shares
    trend = (weighted @ torch.linalg.pinv(basis.T @ weighted) @ basis.T).float() @ missed
    rest = missed - trend
    real = 1 - (noise / shares).sum(0) / (rest.square() / shares).sum(0).clamp(min=1e-12)
    return people / (people + _MODEL_PEOPLE) * trend + real.clamp(min=_LEAST_TRUST) * rest


def _start(rows: Rows, count: int, random: np.random.Generator) -> Tensor:
    """k-means, begun as k-means++."""
    chosen: list[Tensor] = []
    distances = torch.ones_like(rows.weight)
    while len(chosen) < count and (reach := (rows.weight * rows.importance * distances).cumsum(0))[-1] > 0:
        chosen.append(rows.position[int((reach < random.random() * reach[-1]).sum())])
        distances = distances.minimum((rows.position - chosen[-1]).square().sum(1))
    centres = torch.stack(chosen)
    for _ in range(_START_ROUNDS):
        members = torch.nn.functional.one_hot(rows.costs(centres).argmin(1), len(centres)).float()
        centres = rows.means(members[:, members.any(0)])
    return centres


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums that are split among threads round differently, and the prototypes would then differ by machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
