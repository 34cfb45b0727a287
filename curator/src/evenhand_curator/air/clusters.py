"""k-modes clusters of aid sequences, by Hamming distance."""

import numpy as np

from evenhand_shared.records import Array

NO_AID = -1
_FITTED_ROWS = 5_000
_MOST_ROUNDS = 30


def fit_modes(sequences: Array, clusters: int, seed: int) -> Array:
    """Up to `clusters` modes, the largest cluster first. A sequence is aid numbers, padded with `NO_AID`.

    The modes m seek the least Σᵢ minₖ d(xᵢ, mₖ), where d counts the places at which two sequences differ. Each round
    gives every sequence to its nearest mode, and sets each place of a mode to its cluster's most common aid there.
    """
    random = np.random.default_rng(seed)
    sample = sequences[random.permutation(len(sequences))[:_FITTED_ROWS]]
    modes, distance = sample[:0], np.ones(len(sample))
    while len(modes) < clusters and distance.any():
        # Each start is drawn far from the earlier ones, as in k-means++.
        modes = np.vstack([modes, sample[random.choice(len(sample), p=distance / distance.sum())]])
        distance = _distances(sample, modes).min(axis=1).astype(float)
    for _ in range(_MOST_ROUNDS):
        cluster = nearest_mode(sample, modes)
        used = np.argsort(-np.bincount(cluster), kind="stable")[: len(np.unique(cluster))]
        updated = np.array([[np.bincount(aids + 1).argmax() - 1 for aids in sample[cluster == one].T] for one in used])
        if np.array_equal(updated, modes):
            break
        modes = updated
    return modes


def nearest_mode(sequences: Array, modes: Array) -> Array:
    return _distances(sequences, modes).argmin(axis=1)


def _distances(sequences: Array, modes: Array) -> Array:
    return np.column_stack([np.count_nonzero(sequences != mode, axis=1) for mode in modes.astype(sequences.dtype)])
