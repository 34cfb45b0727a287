"""XGBoost loads scikit-learn for wrappers that most commands never use, which takes longer than their work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class _NoScikitLearnForXgboost:
    """An import finder. XGBoost does without scikit-learn where it cannot import it; everyone else still can."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        xgboost_is_loading = "xgboost" in sys.modules and not hasattr(sys.modules["xgboost"], "XGBClassifier")
        if name == "sklearn" and xgboost_is_loading:
            raise ModuleNotFoundError(name=name)


@contextmanager
def xgboost_alone() -> Iterator[None]:
    """XGBoost then lacks its wrappers for good, so this acts only in a process that ends with the command."""
    finder = _NoScikitLearnForXgboost()
    if Path(sys.argv[0]).stem == "curator":
        sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        if finder in sys.meta_path:
            sys.meta_path.remove(finder)
