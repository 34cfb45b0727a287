"""The benchmark `lowest` tries the bounds. Here they are only kept from sinking, or from drifting apart."""

import pytest
from packaging.version import Version

from tests.benchmarks.lowest import ROOT, lower_bounds

KNOWN_TO_FAIL = {
    "pyarrow": "19.0.0",
    "scikit-learn": "1.7.2",
    "scipy": "1.15.2",
    "typer": "0.18.0",
    "xlsxwriter": "3.3.0",
}


def test_the_vendor_declares_the_same_bounds():
    assert lower_bounds(ROOT / "vendor").items() <= lower_bounds().items()


@pytest.mark.parametrize("package", KNOWN_TO_FAIL)
def test_a_version_that_fails_is_not_allowed(package):
    assert Version(lower_bounds()[package]) > Version(KNOWN_TO_FAIL[package])
