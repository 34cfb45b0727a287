"""Small synthetic tables with a known bias."""

import numpy as np
import pandas as pd

from evenhand_curator.dataset.register import read_register
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.proposing.proposal import propose_settings

ROLES = {"outcome": "fell", "positive": 1, "protected": "gender", "person": "citizen"}
SECRET = bytes(range(32))


def make_register(rows=3000, seed=0, groups=("F", "M"), first=0):
    """Height and aid are proxies for the last group, which also has the outcome more often."""
    random = np.random.default_rng(seed)
    gender = random.choice(groups, rows)
    last = gender == groups[-1]
    age = random.integers(65, 100, rows)
    frailty = random.normal(0.5 * last, 1).round(2)
    aid = np.where(random.random(rows) < 0.3 + 0.4 * last, "cane", random.choice(["walker", "alarm"], rows))
    risk = 1.4 * frailty + 0.05 * (age - 82) + 0.6 * (aid == "alarm") + 0.6 * last - 1.4
    return pd.DataFrame(
        {
            "citizen": [f"P{number:06}" for number in range(first, first + rows)],
            "gender": gender,
            "age": age,
            "height": random.normal(165 + 9 * last, 7).round(1),
            "frailty": np.where(random.random(rows) < 0.03, np.nan, frailty),
            "aid": pd.Series(aid).mask(random.random(rows) < 0.03),
            "fell": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def as_people(table, secret=SECRET, **roles):
    register = read_register(table, propose_settings(table, **ROLES | roles), Secret(secret))
    return register.people, register.outcome


def from_counts(**groups):
    """A table of outcomes and decisions, from each group's (tp, fn, fp, tn)."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (name, *cell)
        for name, counts in groups.items()
        for cell, n in zip(cells, counts, strict=True)
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["gender", "fell", "flagged"])
