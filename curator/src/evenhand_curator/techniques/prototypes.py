"""The prototypes of Zemel et al. (2013), fitted in torch.

With prototypes v, outcome weights w and distance weights α: M = softmax(−Σ α(x − v)²), x̂ = M·v and
ŷ = M·w. The objective is Ax·mean (x − x̂)² + Ay·cross-entropy(y, ŷ) + Az·Σₖ |mean Mₖ in one group − in the
other|, where the last term is averaged over strata, and over groups against their common mean.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from evenhand_curator.techniques.lfr_settings import LfrSettings
from evenhand_shared.progress import track
from evenhand_shared.records import Array
from evenhand_vendor.catalogue import Device
from evenhand_vendor.descent import Adam, torch_device
from evenhand_vendor.ridge import best_ridge

_BATCH = 512
_STEPS_A_CHECK = 20
_MOST_CHECKS = 50
_PATIENCE = 3
_LEAST_GAIN = 2e-3
_CHECK_SHARE, _MOST_CHECK_ROWS = 0.2, 5_000
_RATE = 0.003
_PACE = 30.0
"""The outcome weights and the common factor of α move this much faster than the rest: they have far to go."""
_START_SHARPNESS = (1, 0.1, 0.01, 0.001)
_START_ROWS = 20_000


@dataclass(frozen=True)
class Rows:
    x: Tensor
    y: Tensor
    member: Tensor
    """0/1 by row, stratum and group. A group too small to steer has no place in it."""

    def __getitem__(self, rows: Tensor) -> Rows:
        return Rows(*(tensor.index_select(0, rows) for tensor in vars(self).values()))


@dataclass(frozen=True)
class Prototypes:
    v: Tensor
    outcome: Tensor
    log_weights: Tensor
    sharpness: Tensor

    @property
    def w(self) -> Tensor:
        return (_PACE * self.outcome).sigmoid()

    @property
    def alpha(self) -> Tensor:
        return (self.log_weights + _PACE * self.sharpness).exp()

    def memberships(self, x: Tensor, *, hard: bool = False) -> Tensor:
        # Σ αx² is the same for every prototype, so one matrix product gives all that softmax needs.
        weighted = self.v * self.alpha
        # By prototype and row, since torch is slow along a short last axis.
        closeness = torch.addmm(-(weighted * self.v).sum(1, keepdim=True), weighted, x.T, alpha=2)
        if hard:
            return torch.zeros_like(closeness).scatter_(0, closeness.max(0, keepdim=True).indices, 1).T
        # Clamped, or a sharp softmax makes denormal numbers, which are very slow.
        return (closeness - closeness.amax(0).detach()).clamp(min=-30).softmax(0).T

    def objective(self, rows: Rows, settings: LfrSettings, *, hard: bool = False, among: Rows | None = None) -> Tensor:
        """The groups may be compared `among` more rows: in a sample, noise alone makes them differ."""
        m = self.memberships(rows.x, hard=hard)
        reconstruction = torch.nn.functional.mse_loss(m @ self.v, rows.x)
        chance = (m @ self.w).clamp(1e-6, 1 - 1e-6)
        prediction = torch.nn.functional.binary_cross_entropy(chance, rows.y)
        means, present = _means_by_group((among or rows).member, self.memberships(among.x, hard=hard) if among else m)
        disparity = 2 * ((means - _common(means, present)) * present).abs().sum() / present.sum().clamp(min=1)
        return (
            settings.reconstruction * reconstruction + settings.prediction * prediction + settings.fairness * disparity
        )


def fit_prototypes(
    x: Array, y: Array, member: Array, settings: LfrSettings, seed: int, device: Device = "cpu"
) -> tuple[Array, Array, Array]:
    """v, w and α. Descent stops when held-out rows stop gaining from it."""
    place = torch_device(device)
    rows = Rows(*(torch.as_tensor(np.ascontiguousarray(part, np.float32), device=place) for part in (x, y, member)))
    held_out = min(math.ceil(_CHECK_SHARE * len(x)), _MOST_CHECK_ROWS)
    random = np.random.default_rng(seed)
    order = torch.as_tensor(random.permutation(len(x)), device=place)
    check, learn = rows[order[:held_out]], order[held_out:]

    def checked(prototypes: Prototypes) -> tuple[float, Prototypes]:
        with torch.no_grad():
            loss = prototypes.objective(check, settings, hard=settings.release == "prototype", among=rows).item()
            return loss, Prototypes(*(tensor.clone() for tensor in vars(prototypes).values()))

    best_loss, best = min(
        map(checked, _starts(rows[order[:_START_ROWS]], rows, settings.paper_prototypes)), key=lambda found: found[0]
    )
    current, waited = checked(best)[1], 0
    optimiser = Adam(tensor.requires_grad_() for tensor in vars(current).values())
    batches = random.integers(len(learn), size=(_MOST_CHECKS, _STEPS_A_CHECK, _BATCH))
    for stretch in track(batches, "Fitting the prototypes"):
        for batch in torch.as_tensor(stretch, device=place):
            optimiser.descend(current.objective(rows[learn[batch]], settings), _RATE)
        loss, snapshot = checked(current)
        waited += 1
        if loss < best_loss * (1 - _LEAST_GAIN):
            best_loss, best, waited = loss, snapshot, 0
        if waited == _PATIENCE:
            break
    v, w, alpha = (tensor.double().cpu().numpy() for tensor in (best.v, best.w, best.alpha))
    return v, w, alpha


def _starts(rows: Rows, everyone: Rows, count: int) -> Iterator[Prototypes]:
    """Prototypes on the line that best predicts the outcome, and on the best one that ignores the groups.

    Started on random rows instead, most of them end up unused.
    """
    ridge = best_ridge(rows.x.cpu().numpy(), rows.y.cpu().numpy())
    means, present = _means_by_group(everyone.member, everyone.x)
    gaps = ((means - _common(means, present)) * present).flatten(0, 1).double().cpu().numpy()
    towards = ridge.solve(gaps.T)
    blind = ridge.coefficients - towards @ np.linalg.pinv(gaps @ towards, rcond=1e-6) @ gaps @ ridge.coefficients
    for direction in (ridge.coefficients, blind):
        sharp = _along(rows.x.new_tensor(direction), rows, count)
        for factor in _START_SHARPNESS:
            start = replace(sharp, sharpness=sharp.sharpness + math.log(factor) / _PACE)
            # A softer start blurs the weights together, so their mean must stay the outcome's.
            shift = rows.y.mean().logit(1e-3) - (start.memberships(rows.x[:_BATCH]) @ start.w).mean().logit(1e-3)
            yield replace(start, outcome=start.outcome + (factor < 1) * shift / _PACE)


def _means_by_group(member: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """By stratum and group: the mean of `values`, and whether anyone is there."""
    sizes = torch.tensordot(member, values.new_ones(len(values), 1), ([0], [0]))
    return torch.tensordot(member, values, ([0], [0])) / sizes.clamp(min=1), sizes > 0


def _common(means: Tensor, present: Tensor) -> Tensor:
    return means.sum(1, keepdim=True) / present.sum(1, keepdim=True).clamp(min=1)


def _along(direction: Tensor, rows: Rows, count: int) -> Prototypes:
    """Prototypes along a line, each with its share of the rows."""
    x, y = rows.x, rows.y
    mean = x.mean(0)
    direction /= direction.norm().clamp(min=1e-12)
    position, order = (x @ direction - mean @ direction).sort(stable=True)
    # Both outcomes weigh alike, so that a rare one gets its share of the prototypes.
    weight = torch.where(y[order] > 0, 1 / y.sum().clamp(min=1), 1 / (1 - y).sum().clamp(min=1)).cumsum(0)
    slices = torch.nn.functional.one_hot((count * weight / weight[-1]).long().clamp(max=count - 1), count).float()
    sizes = slices.sum(0)
    centres = position @ slices / sizes.clamp(min=1)
    spacing = ((centres.max() - centres.min()) / count).clamp(min=1e-3)
    return Prototypes(
        v=mean + centres[:, None] * direction,
        outcome=((y[order] @ slices + 0.5) / (sizes + 1)).logit() / _PACE,
        log_weights=torch.zeros_like(mean) - 2 * spacing.log(),
        sharpness=mean.new_zeros(1),
    )
