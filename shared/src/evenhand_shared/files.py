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
def replacing(*paths: Path, private: bool = False) -> Iterator[list[BinaryIO]]:
    """Yield files to write. They take these names, in this order, once all are complete and on the disk."""
    partials, mode = [_partial_name(path) for path in paths], 0o600 if private else 0o666
    try:
        with ExitStack() as stack:
            files: list[BinaryIO] = []
            for partial in partials:
                _make_folder(partial.parent, private)
                files.append(
                    stack.enter_context(open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)))
                )
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        for partial, path in zip(partials, paths, strict=True):
            partial.replace(path)
            for leftover in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL_SUFFIX}"):
                leftover.unlink(missing_ok=True)  # from a run that was killed
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)


def write_files(folder: Path, contents: Mapping[str, bytes], *, private: bool = False) -> list[Path]:
    paths = [folder / name for name in contents]
    with replacing(*paths, private=private) as files:
        for file, content in zip(files, contents.values(), strict=True):
            file.write(content)
    return paths


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    write_files(path.parent, {path.name: content}, private=private)


@contextmanager
def private_scratch(parent: Path) -> Iterator[Path]:
    """Yield an owner-only folder that is gone afterwards, unless it has been renamed."""
    scratch = _partial_name(parent / "scratch")
    _make_folder(scratch, private=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_private_folder(path: Path) -> Iterator[Path]:
    """Yield an owner-only folder to fill. It takes the name `path` once it is complete."""
    with private_scratch(path.parent) as scratch:
        yield scratch
        scratch.rename(path)


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


def _make_folder(folder: Path, private: bool) -> None:
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(mode=0o700 if private else 0o777, exist_ok=True)
