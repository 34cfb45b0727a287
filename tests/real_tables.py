"""The public tables that tests and benchmarks use, with the roles that their publishers describe."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

DATA = Path(os.environ.get("EVENHAND_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


@dataclass(frozen=True)
class RealTable:
    file: str
    outcome: str
    positive: str
    protected: str
    more: dict = field(default_factory=dict)

    @property
    def path(self):
        return DATA / self.file

    @property
    def roles(self):
        return {"outcome": self.outcome, "positive": self.positive, "protected": self.protected, **self.more}

    @property
    def flags(self):
        lists = {key: value if isinstance(value, list) else [value] for key, value in self.roles.items()}
        return [f"--{key}={value}" for key, values in lists.items() for value in values]

    def protecting(self, column):
        return replace(self, protected=column)


TABLES = {
    "adult": RealTable("adult.csv", "income", ">50K", "sex"),
    "compas": RealTable("compas.csv", "two_year_recid", "1", "sex", {"exclude": ["decile_score", "score_text"]}),
    "german": RealTable("german.csv", "class", "bad", "sex"),
    "diabetes": RealTable(
        "diabetes.csv.gz", "readmitted", "<30", "gender", {"negative": ["NO", ">30"], "person": "patient_nbr"}
    ),
    "bank": RealTable("bank.csv.gz", "y", "yes", "marital", {"exclude": ["duration"]}),
    "acs": RealTable(
        "acs_income.parquet", "PINCP", "1", "SEX", {"categorical": ["COW", "MAR", "OCCP", "POBP", "RELP"]}
    ),
}
