"""Reading within the size limit, and writing so that no half-written file is ever seen."""

import glob
import io
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from evenhand_shared.limits import LIMITS, Limits

PARTIAL_SUFFIX = ".partial"


def read_bytes(path: Path, limits: Limits = LIMITS) -> bytes:
    limits.require_size(path.stat().st_size, str(path))
    return path.read_bytes()


@contextmanager
def replacing(*paths: Path, private: bool = False) -> Iterator[list[BinaryIO]]:
    """Yield files to write. They take these names, in this order, once all are complete and on the disk."""
    partials: list[Path] = []
    try:
        with ExitStack() as stack:
            files: list[BinaryIO] = []
            for path in paths:
                _make_folder(path.parent, private)
                partial = _partial_name(path)
                files.append(stack.enter_context(io.BufferedWriter(_PartialFile(partial, path, private))))
                partials.append(partial)
            yield files
            for file, path in zip(files, paths, strict=True):
                with _failing_as(path):
                    file.flush()
                    os.fsync(file.fileno())
        for partial, path in zip(partials, paths, strict=True):
            with _failing_as(path):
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
    with _failing_as(parent):
        _make_folder(scratch, private=True)
    try:
        yield scratch
    except OSError as error:
        if Path(str(error.filename)).is_relative_to(scratch):
            error.filename = str(parent)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_private_folder(path: Path) -> Iterator[Path]:
    """Yield an owner-only folder to fill. It takes the name `path` once it is complete."""
    with private_scratch(path.parent) as scratch:
        yield scratch
        scratch.rename(path)


class _PartialFile(io.FileIO):
    """A new hidden file, whose failures name the file that it is to become."""

    def __init__(self, partial: Path, final: Path, private: bool) -> None:
        self.final = final
        with _failing_as(final):
            super().__init__(
                partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)
            )

    def write(self, content: Any, /) -> int:
        with _failing_as(self.final):
            return super().write(content)

    def close(self) -> None:
        with _failing_as(self.final):  # a network drive may report a full disk only now
            super().close()


@contextmanager
def _failing_as(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


def _make_folder(folder: Path, private: bool) -> None:
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(mode=0o700 if private else 0o777, exist_ok=True)
