"""A release that has just been prepared, with all that goes out of it."""

from dataclasses import dataclass

import pandas as pd

from evenhand_curator.identity.keyed import Secret
from evenhand_curator.reading.table import Table
from evenhand_curator.release.batch import Batch, transform
from evenhand_curator.release.delivery import Release
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.manifest import CertificateSummary


@dataclass(frozen=True, repr=False)
class Prepared(Release):
    bundle: pd.DataFrame
    """All that the vendor gets."""
    sanitiser: Sanitiser
    secret: Secret
    summary: CertificateSummary
    figures: ReleaseFigures

    def transform(self, new: pd.DataFrame | Table) -> Batch:
        """Sanitise new people as this release's were."""
        return transform(new, self, self.sanitiser, self.secret)
