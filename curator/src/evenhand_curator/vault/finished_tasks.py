"""A study's finished tasks, kept in the vault until the study is complete."""

import shutil
from collections.abc import Iterator, MutableMapping
from pathlib import Path

from evenhand_curator.study.fitting import Fitted
from evenhand_curator.study.plan import Task
from evenhand_shared.files import read_bytes, write_file


class FinishedTasks(MutableMapping[Task, Fitted]):
    """The `folder` is named after the data and settings, so no other study's results are ever found in it."""

    def __init__(self, folder: Path, tasks: list[Task]) -> None:
        self.folder = folder
        paths = {task: self._path(task) for task in tasks}
        self._results = {
            task: Fitted.model_validate_json(read_bytes(path)) for task, path in paths.items() if path.exists()
        }

    def __getitem__(self, task: Task) -> Fitted:
        return self._results[task]

    def __setitem__(self, task: Task, fitted: Fitted) -> None:
        write_file(self._path(task), fitted.model_dump_json().encode(), private=True)
        self._results[task] = fitted

    def __delitem__(self, task: Task) -> None:
        self._path(task).unlink(missing_ok=True)
        del self._results[task]

    def __iter__(self) -> Iterator[Task]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, task: Task) -> Path:
        return self.folder / f"{task.name}.json"
