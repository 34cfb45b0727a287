"""Intervals and tests for rates and their ratios. Every function works on whole arrays.

Counts may be fractional (see `Tally.effective`). What is undefined comes out as NaN.
"""

from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from evenhand_shared.records import Array

_LOG_RATIO_RANGE = 24.0
_HALVINGS = 40


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def z_score(one_sided_error: float) -> float:
    return -NormalDist().inv_cdf(one_sided_error)


@np.errstate(divide="ignore", invalid="ignore")
def wilson(hits: Array, trials: Array, z: Array | float) -> tuple[Array, Array]:
    centre = (hits + z**2 / 2) / (trials + z**2)
    half = z * np.sqrt(hits * (trials - hits) / trials + z**2 / 4) / (trials + z**2)
    low, high = centre - half, centre + half
    return np.where(low < 1e-15, 0, low), np.where(high > 1 - 1e-15, 1, high)


@np.errstate(divide="ignore", invalid="ignore")
def ratio_score(hits: Array, trials: Array, base_hits: Array, base_trials: Array, ratio: Array | float) -> Array:
    """Miettinen and Nurminen's z for the hypothesis that rate / base rate = `ratio`. It falls as that rises."""
    total, all_hits = trials + base_trials, hits + base_hits
    linear = ratio * (trials + base_hits) + hits + base_trials
    base = 2 * all_hits / (linear + np.sqrt(np.maximum(linear**2 - 4 * total * ratio * all_hits, 0)))
    rate = ratio * base
    variance = rate * np.maximum(1 - rate, 0) / trials + ratio**2 * base * np.maximum(1 - base, 0) / base_trials
    return (hits / trials - ratio * base_hits / base_trials) / np.sqrt(variance * total / (total - 1))


def ratio_interval(
    hits: Array, trials: Array, base_hits: Array, base_trials: Array, z: Array | float
) -> tuple[Array, Array]:
    """The ratios that `ratio_score` does not reject. The upper limit is infinite without a base hit."""
    targets = np.multiply.outer([1, -1], np.broadcast_to(z, hits.shape))
    logs, stride = np.zeros((2, *hits.shape)), _LOG_RATIO_RANGE
    for _ in range(_HALVINGS):
        stride /= 2
        score = ratio_score(hits, trials, base_hits, base_trials, np.exp(logs))
        score[np.isnan(score)] = 0
        logs += np.where(score > targets, stride, -stride)
    defined = (trials > 0) & (base_trials > 0) & (hits + base_hits > 0)
    low, high = np.where(hits > 0, np.exp(logs[0]), 0), np.where(base_hits > 0, np.exp(logs[1]), np.inf)
    return np.where(defined, low, np.nan), np.where(defined, high, np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def difference_interval(
    hits: Array, trials: Array, base_hits: Array, base_trials: Array, z: Array | float
) -> tuple[Array, Array]:
    """Newcombe's limits for rate − base rate, from the two Wilson intervals."""
    rate, base = hits / trials, base_hits / base_trials
    (low, high), (base_low, base_high) = wilson(hits, trials, z), wilson(base_hits, base_trials, z)
    return rate - base - np.hypot(rate - low, base_high - base), rate - base + np.hypot(high - rate, base - base_low)


@np.errstate(divide="ignore", invalid="ignore")
def variances(hits: Array, trials: Array, base_hits: Array, base_trials: Array) -> tuple[Array, Array]:
    """Of the log of the ratio, and of the difference. Half a hit is added, so that a rate of zero has one."""
    rate, base = (hits + 0.5) / (trials + 1), (base_hits + 0.5) / (base_trials + 1)
    own, other = rate * (1 - rate) / trials, base * (1 - base) / base_trials
    return own / rate**2 + other / base**2, own + other


@np.errstate(divide="ignore", invalid="ignore")
def mixture_z(variance: Array | float, error: float, mean: float, spread: float) -> Array:
    """The z that a growing sample's estimate ever exceeds with chance `error` at most, however often it is looked at.

    With information I = 1 / variance and S = z √I, exp(λS − λ²I / 2) is a martingale, and so is its mixture over
    λ ~ Normal(mean, spread²). By Ville's inequality that ever reaches 1 / error with chance `error` at most (Howard
    et al. 2021). Any `mean` and `spread` are valid; they say which true effects are found soonest.
    """
    information, prior = np.divide(1, variance), spread**-2
    level = -2 * np.log(error) + np.log1p(information / prior) + mean**2 * prior
    return np.asarray((np.sqrt((information + prior) * level) - mean * prior) / np.sqrt(information))


@np.errstate(divide="ignore", invalid="ignore")
def difference_score(hits: Array, trials: Array, base_hits: Array, base_trials: Array) -> Array:
    """|z| for equal rates, with Yates's correction, without which a handful of people could fail a model."""
    pooled, inverse = (hits + base_hits) / (trials + base_trials), 1 / trials + 1 / base_trials
    gap = np.maximum(np.abs(hits / trials - base_hits / base_trials) - inverse / 2, 0)
    return gap / np.sqrt(pooled * (1 - pooled) * inverse)


@lru_cache(maxsize=32)
def _holm_steps(tests: int, error: float) -> Array:
    return np.array([np.inf, *(z_score(error / (2 * left)) for left in range(1, tests + 1))])


def holm(scores: Array, error: float) -> Array:
    """Which |z| scores along the last axis are significant, two-sided. NaN is not a test."""
    tests = scores.shape[-1]
    critical = _holm_steps(tests, error)
    order = np.argsort(-scores, axis=-1)
    left = ((~np.isnan(scores)).sum(axis=-1, keepdims=True) - np.arange(tests)).clip(0)
    rejected = np.logical_and.accumulate(np.take_along_axis(scores, order, -1) > critical[left], axis=-1)
    return np.take_along_axis(rejected, np.argsort(order, axis=-1), -1)
