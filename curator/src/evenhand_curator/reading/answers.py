"""The words for yes and no."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand_curator.reading import spelling
from evenhand_shared.records import Array

_YES = ["1", "true", "yes", "y", "t", "ja", "j", "sand"]
_NO = ["0", "false", "no", "n", "f", "nej", "falsk"]


def yes_or_no(texts: Sequence[str] | pd.Index) -> Array:
    """1 for yes, 0 for no, and NaN for any other text."""
    place = spelling.places(texts, _YES + _NO)
    return np.where(place < 0, np.nan, place < len(_YES))
