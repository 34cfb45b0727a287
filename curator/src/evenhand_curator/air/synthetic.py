"""A synthetic register with the published shape of the AIR data. No row is a real person.

A real difference is planted, as the 2021 study found one: age and loan period predict falls more
strongly for men. A plain model therefore misses more of the women who fall.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand_curator.air.features import Histories
from evenhand_shared.records import Array

_WOMEN = 0.636
_FALL_RATES = (0.208, 0.249)
"""Women, then men."""
_SCREENED_TWICE = 0.08
_WITHOUT_AIDS = 0.06
_AID_KINDS = 112
_NAMED_AIDS = {
    # ISO 9999 code: name, share who have it, and its pull on the log-odds of a fall.
    "120606": ("Rollatorer", 0.85, 0.25),
    "093307": ("Brusestole", 0.78, 0.1),
    "222718": ("Nødalarmsystemer", 0.58, 0.7),
    "091215": ("Toiletforhøjere", 0.53, 0.05),
    "043303": ("Trykaflastning", 0.43, 0.1),
}
_FIRST_DAY = np.datetime64("2019-01-01")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Synthetic:
    register: pd.DataFrame
    loans: pd.DataFrame
    screenings: pd.DataFrame
    """With `loans`, the raw form from which the register's aid columns are made."""


def synthetic_register(rows: int = 2_144, seed: int = 0, *, biased: bool = True) -> Synthetic:
    """Without `biased`, gender is drawn by itself, so that no model can treat the groups differently."""
    random = np.random.default_rng(seed)
    people = rows - int(_SCREENED_TWICE * rows)
    gender = (random.random(people) >= _WOMEN).astype(int)
    male = gender if biased else (random.random(people) >= _WOMEN).astype(int)
    age = (random.normal(84.2 - 3 * male, 7.2).clip(65, 104)).astype(int)
    day = _FIRST_DAY + _DAY * random.integers(0, 600, people)
    loans = _loans(male, day, random)

    person = np.sort(np.append(np.arange(people), random.permutation(people)[: rows - people]))
    again = np.append(False, np.diff(person) == 0)
    visits = pd.DataFrame({"person": person, "date": day[person] + _DAY * again * random.integers(120, 400, rows)})
    histories = Histories.of(loans, visits)
    aids = histories.features(histories.scheme(seed))
    frailty = random.normal(0, 0.5, people)[person]
    fall = _falls(aids, age[person], male[person], frailty, random)

    names = pd.Index([f"S{number:07}" for number in range(1, people + 1)])
    screenings = pd.DataFrame({"CitizenId": names[person], "Gender": gender[person], "Age": age[person], "Fall": fall})
    code_of = {name: code for code, name in _catalogue().items()}
    log = {
        "CitizenId": names[loans["person"]],
        "IsoCode": loans["aid"].map(code_of),
        "AidName": loans["aid"],
        "LendDate": loans["lent"],
        "ReturnDate": loans["returned"],
    }
    register = pd.concat([screenings.drop(columns="Fall"), aids, screenings["Fall"]], axis=1)
    return Synthetic(register, pd.DataFrame(log), screenings.assign(ScreeningDate=visits["date"]))


def _catalogue() -> dict[str, str]:
    """Aid names by code. Only the named five are real codes."""
    others = {f"99{number:04}": f"Andet{number:03}" for number in range(1, _AID_KINDS - len(_NAMED_AIDS) + 1)}
    return {code: name for code, (name, _, _) in _NAMED_AIDS.items()} | others


def _loans(male: Array, day: Array, random: np.random.Generator) -> pd.DataFrame:
    rank = np.arange(_AID_KINDS - len(_NAMED_AIDS))
    need = np.where(random.random(len(male)) < _WITHOUT_AIDS, 0, random.gamma(1.5, 1 / 1.5, len(male)))
    people, kinds = [], []
    for place, (_, share, _) in enumerate(_NAMED_AIDS.values()):
        people.append(np.flatnonzero((need > 0) & (random.random(len(male)) < share)))
        kinds.append(np.full(len(people[-1]), place))
    for gender in (0, 1):
        # Every third aid leans towards men and every third towards women, so gender has proxies.
        weights = np.exp(0.4 * (2 * gender - 1) * (rank % 3 - 1)) / (rank + 6)
        people.append(np.repeat(np.arange(len(male)), random.poisson(8.6 * need) * (male == gender)))
        kinds.append(len(_NAMED_AIDS) + random.choice(len(rank), len(people[-1]), p=weights / weights.sum()))
    person, kind = np.concatenate(people), np.concatenate(kinds)

    history = random.gamma(2.0, 1250 - 280 * male)[person]
    days_ago = history * random.uniform(0.02, 1, len(person)) ** np.where(kind < len(_NAMED_AIDS), 0.4, 1)
    later = (random.random(len(person)) < 0.04) & (kind >= len(_NAMED_AIDS))
    lent = day[person] + _DAY * np.where(later, random.integers(1, 500, len(person)), -days_ago.astype(int))
    returned = np.where(
        random.random(len(person)) < 0.25,
        lent + _DAY * random.integers(30, 2000, len(person)),
        np.datetime64("NaT", "D"),
    )
    aid = pd.Categorical.from_codes(kind, list(_catalogue().values()))
    loans = pd.DataFrame({"person": person, "aid": aid, "lent": lent, "returned": returned})
    return loans.sort_values(["person", "lent"], ignore_index=True)


def _falls(aids: pd.DataFrame, age: Array, male: Array, frailty: Array, random: np.random.Generator) -> Array:
    def standardised(values: Array) -> Array:
        return (values - values.mean()) / values.std()

    period = standardised(np.sqrt(aids["LoanPeriod"].to_numpy()))
    risk = frailty + (0.35 + 0.15 * male) * standardised(age) - (0.7 + 0.15 * male) * period
    risk += 0.3 * standardised(np.log1p(aids["NumberAts"].to_numpy()))
    risk += sum(pull * np.asarray(aids.get(f"Ats_{name}", 0)) for name, _, pull in _NAMED_AIDS.values())
    for gender, rate in enumerate(_FALL_RATES):
        for _ in range(12):  # Newton's method, for the level that gives the published fall rate
            chance = expit(risk[male == gender])
            risk[male == gender] += np.clip((rate - chance.mean()) / (chance * (1 - chance)).mean(), -1, 1)
    return (random.random(len(age)) < expit(risk)).astype(np.int8)
