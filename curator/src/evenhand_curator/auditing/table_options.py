"""What to judge in a table, and how its rows count."""

from typing import Self

from pydantic import model_validator

from evenhand_curator.settings import Options, Roles, Value, Values
from evenhand_shared.errors import BadInput, quoted

NO_OUTCOME = "(no outcome)"
"""Stands in for the outcome's column where there is none."""


class TableOptions(Options):
    """Which columns hold what is to be judged."""

    decision: Value | None = None
    score: Values = []
    threshold: float | None = None
    similar: Values = []
    within: Value | None = None
    count: Value | None = None
    weight: Value | None = None

    @model_validator(mode="after")
    def _names_each_score_once(self) -> Self:
        if len(set(self.score)) < len(self.score):
            raise ValueError(f"--score names a column twice, in {quoted(self.score)}")
        return self

    def require_coherent(self, roles: Roles) -> None:
        several = len(self.score) > 1
        conflicts = {
            "Name the column to judge, with --decision or --score.": self.decision is None and not self.score,
            "--threshold goes with --score alone, not with --decision.": self.decision and self.threshold is not None,
            "--decision belongs to one model, so it cannot go with several --score columns. Leave it out, and say "
            "who is flagged with --threshold or --capacity.": several and self.decision,
            "Several --score columns are compared by accuracy, which needs --outcome. Give it, or audit one score "
            "at a time.": several and roles.outcome == NO_OUTCOME,
            "--count and --weight cannot go together. Use --count where a row is that many people, and --weight "
            "where it is one sampled person.": self.count and self.weight,
            "--count cannot go with --person, since each row is then several people. Leave one out.": self.count
            and roles.person,
            "--similar compares single people, so it cannot go with --count or --weight. Leave it out.": self.similar
            and (self.count or self.weight),
            "--within needs a column other than the outcome, the person and the protected ones, such as a "
            "district.": self.within in roles.columns,
            "--count and --weight need a column of their own, with no other role.": (self.count or self.weight)
            in [*roles.columns, *self.score, *filter(None, [self.decision, self.within])],
        }
        for message, is_met in conflicts.items():
            if is_met:
                raise BadInput(message)
