"""Reading within the size limit, and writing so that no half-written file is ever seen."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from evenhand_shared.limits import LIMITS, Limits

PARTIAL_SUFFIX = ".partial"


def read_bytes(path: Path, limits: Limits = LIMITS) -> bytes:
    limits.require_size(path.stat().st_size, str(path))
    return path.read_bytes()


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file to write. It takes the name `path` once it is complete and on the disk."""
    path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    partial, mode = _partial_name(path), 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            _flush(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL_SUFFIX}"):
        leftover.unlink(missing_ok=True)  # from a run that was killed


def write_files(folder: Path, contents: Mapping[str, bytes], *, private: bool = False) -> list[Path]:
    """Write every file in full before any takes its name, so that a full disk changes none of them.

    They take their names in the order given.
    """
    with ExitStack() as stack:
        for name, content in reversed(list(contents.items())):
            file = stack.enter_context(replacing(folder / name, private=private))
            file.write(content)
            _flush(file)
    return [folder / name for name in contents]


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    write_files(path.parent, {path.name: content}, private=private)


@contextmanager
def new_private_folder(path: Path) -> Iterator[Path]:
    """Yield an owner-only folder to fill. It takes the name `path` once it is complete."""
    partial = _partial_name(path)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial.mkdir(mode=0o700)
    try:
        yield partial
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


def _flush(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
