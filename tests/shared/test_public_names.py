import subprocess
import sys

import pytest

import evenhand_curator
import evenhand_vendor


@pytest.mark.parametrize(("package", "name"), [(evenhand_curator, "audit"), (evenhand_vendor, "fit")])
def test_every_public_name_loads(package, name):
    assert name in package.__all__ and name in dir(package)
    assert [getattr(package, own).__name__ for own in package.__all__] == package.__all__
    assert not hasattr(package, "no_such_name")


def test_an_audit_waits_for_no_statistics_or_model_library():
    code = "import sys; from evenhand_curator import audit, combine, verify; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "evenhand_curator.auditing.assessment" in loaded
    assert not {"scipy.stats", "statsmodels", "sklearn", "torch", "xgboost"} & set(loaded)
