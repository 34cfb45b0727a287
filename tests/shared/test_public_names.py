import pytest

import evenhand_curator
import evenhand_vendor


@pytest.mark.parametrize(("package", "name"), [(evenhand_curator, "audit"), (evenhand_vendor, "fit")])
def test_every_public_name_loads(package, name):
    assert name in package.__all__ and name in dir(package)
    assert [getattr(package, own).__name__ for own in package.__all__] == package.__all__
    assert not hasattr(package, "no_such_name")
