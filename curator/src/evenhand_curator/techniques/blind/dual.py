"""The multipliers that balance fixed prototypes, found in torch.

They maximise a concave dual: the mean over rows of minⱼ (costⱼ + λⱼ·U), plus Σⱼ λⱼ·(shiftⱼ − slackⱼ·λⱼ / 2).
The minimum is smoothed by a temperature, and Newton's method is damped as Levenberg and Marquardt's.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

_MOST_STEPS, _MOST_RETREATS = 20, 12
_CURVATURE_WORK = 2e8
_CURVATURE_ROWS = 4_000


@dataclass(frozen=True)
class Dual:
    costs: Tensor
    """By row and prototype."""
    tilt: Tensor
    weight: Tensor
    temperature: float
    shift: Tensor
    """By prototype and entry of the tilt: the imbalance that these rows do not show."""
    slack: Tensor
    """Likewise: the imbalance that may remain for each unit of multiplier."""

    def solve(self, multipliers: Tensor, tolerance: float) -> tuple[Tensor, Tensor]:
        """The multipliers, and the rows' memberships under them. `tolerance` is a sum over the prototypes."""
        (value, members), damping = self._at(multipliers), 1e-2
        weighted = self.weight[:, None] * self.tilt
        squares = weighted * self.tilt
        for _ in range(_MOST_STEPS):
            gradient = members.T @ weighted + self.shift - self.slack * multipliers
            if (gradient.abs().sum(0) < tolerance).all():
                break
            curvature = self._curvature(members)
            scale = (members.T @ squares + 0.1 * squares.sum(0) / len(gradient)).flatten().diag() / self.temperature
            for _ in range(_MOST_RETREATS):
                step = torch.linalg.solve(curvature + damping * scale, gradient.flatten().double())
                step = step.view_as(gradient).float()
                reached, its_members = self._at(multipliers + step)
                gain = (reached - value) / float((step * gradient).sum())
                damping *= 0.3 if gain > 0.4 else 1 if gain > 0.2 else 4
                if gain > 0:
                    multipliers, value, members = multipliers + step, reached, its_members
                    break
            else:
                break
        return multipliers, members

    def _at(self, multipliers: Tensor) -> tuple[float, Tensor]:
        costs = torch.addmm(self.costs, self.tilt, multipliers.T)
        least = costs.amin(1, keepdim=True)
        # Clamped, or a sharp softmax makes denormal numbers, which are very slow.
        members = costs.sub_(least).div_(-self.temperature).clamp_(min=-20).exp_()
        total = members.sum(1, keepdim=True)
        value = self.weight.double() @ (least - self.temperature * total.log())[:, 0].double()
        return float(value + (multipliers * (self.shift - self.slack * multipliers / 2)).sum()), members.div_(total)

    def _curvature(self, members: Tensor) -> Tensor:
        """Only rows that are torn between prototypes add to it. The first ones serve where they are many."""
        torn = (members.amax(1) < 0.995).nonzero()[:, 0]
        sample = torn[: max(int(_CURVATURE_WORK / self.shift.numel() ** 2), _CURVATURE_ROWS)]
        scale = (self.weight[sample] * len(torn) / max(len(sample), 1) / self.temperature).sqrt()
        tilt = scale[:, None] * self.tilt[sample]
        shared = (members[sample, :, None] * tilt[:, None]).flatten(1)
        own = (shared.T @ tilt).view(members.shape[1], tilt.shape[1], tilt.shape[1])
        # A little more on the diagonal, or rounding could make it indefinite.
        return (1.0001 * torch.block_diag(*own) - shared.T @ shared).double() + self.slack.flatten().diag()
