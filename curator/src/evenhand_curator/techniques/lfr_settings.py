"""The section `[techniques.lfr]` of the settings."""

from typing import Literal

import pandas as pd
from pydantic import Field

from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Record

_PAPER_PROTOTYPES = 16


class LfrSettings(Record):
    balance: Literal["auto", "blind", "group"] = Field(
        "auto",
        description='"blind" uses neither a new person\'s group nor chance; "group" uses both. '
        '"auto" is "blind" unless "group" is allowed and clearly better.',
    )
    prototypes: int | None = Field(
        None, ge=2, le=128, description="K, the number of typical rows, up to 128. Default: by the table's size."
    )
    reconstruction: float = Field(0.01, ge=0, description="Ax, the weight on resembling the row, unless blind.")
    prediction: float = Field(1.0, ge=0, description="Ay, the weight on predicting the outcome, unless blind.")
    fairness: float = Field(0.02, ge=0, description="Az, the weight on using prototypes alike, unless blind.")
    release: Literal["prototype", "soft"] = Field(
        "prototype", description='"soft" releases the paper\'s blend of prototypes, which hides less.'
    )
    columns: Literal["all", "numeric"] = Field(
        "all", description='"numeric" leaves the categories as they are, which hides less.'
    )

    @property
    def paper_prototypes(self) -> int:
        return self.prototypes or _PAPER_PROTOTYPES

    def covered(self, features: pd.DataFrame) -> list[str]:
        """The columns that are replaced."""
        names = [name for name, column in features.items() if self.columns == "all" or kind_of(column) != "category"]
        if not names:
            raise BadInput('lfr has `columns = "numeric"`, but no feature is numeric. Set it to "all".')
        return names
