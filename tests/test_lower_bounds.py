"""The benchmark `lowest` tries the bounds. Here they are only kept from drifting apart."""

from tests.benchmarks.lowest import ROOT, lower_bounds


def test_the_vendor_declares_the_same_bounds():
    assert lower_bounds(ROOT / "vendor").items() <= lower_bounds().items()
