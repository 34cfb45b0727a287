"""A failed write names the file that the user asked for, and leaves what was there."""

import errno
import os
from contextlib import contextmanager
from unittest import mock

import pandas as pd
import pytest

from evenhand_curator.vault.frames import write_frame
from evenhand_shared.files import new_private_folder, write_file, write_files


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def named(raised):
    return raised.value.filename2 or raised.value.filename


@pytest.mark.parametrize("size", [200, 100_000], ids=["on flushing", "on writing"])
def test_a_full_disk(tmp_path, size):
    write_file(tmp_path / "large", b"before")
    with pytest.raises(OSError) as raised, room_for(100):
        write_files(tmp_path, {"first": b"1", "large": b"2" * size, "last": b"3"})
    assert named(raised) == str(tmp_path / "large")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"large": b"before"}


def test_a_full_disk_under_a_library(tmp_path):
    with pytest.raises(OSError) as raised, room_for(100):
        write_frame(tmp_path / "table", pd.DataFrame({"number": range(100_000)}))
    assert named(raised) == str(tmp_path / "table")


@pytest.mark.parametrize("call", ["open", "fsync"])
def test_a_failing_disk(tmp_path, call):
    failure = OSError(errno.EIO, os.strerror(errno.EIO))
    with pytest.raises(OSError) as raised, mock.patch.object(os, call, side_effect=failure):
        write_file(tmp_path / "file", b"1")
    assert (named(raised), raised.value.errno) == (str(tmp_path / "file"), errno.EIO)


def test_a_file_in_a_folder_that_is_being_made(tmp_path):
    with pytest.raises(OSError) as raised, new_private_folder(tmp_path / "new") as folder, room_for(100):
        write_file(folder / "file", b"1" * 200)
    assert named(raised) == str(tmp_path)
