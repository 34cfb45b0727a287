import os
import subprocess
import sys
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from evenhand_curator.side_by_side import meanwhile, one_thread_each, side_by_side


def limits(_=None):
    return {library["num_threads"] for library in threadpool_info()}


@pytest.fixture
def three_threads():
    with one_thread_each():  # loads the libraries, so that the limit reaches them
        pass
    with threadpool_limits(3):
        yield


def test_tasks_run_at_once_on_one_thread_each_and_the_limits_come_back(three_threads):
    together = threading.Barrier(3, timeout=20)

    def task(number):
        together.wait()
        return number, limits()

    assert side_by_side(task, range(3)) == [(0, {1}), (1, {1}), (2, {1})]
    assert limits() == {3}


def test_an_error_does_not_wait_for_the_tasks_in_the_background(three_threads):
    begun = []

    def task(number):
        begun.append(number)
        time.sleep(0.01)

    with pytest.raises(KeyError), meanwhile(lambda: side_by_side(task, range(3_000))):
        raise KeyError
    assert len(begun) < 1_000


def test_an_error_in_the_background_reaches_the_caller(three_threads):
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0) as result:
        result()


_RELEASES = """
import pandas as pd
from evenhand_curator import prepare
from tests.registers import ROLES, SECRET, make_register
for technique in ("lfr", "transport"):
    release = prepare(make_register(4000), technique=technique, secret=SECRET, **ROLES)
    print(pd.util.hash_pandas_object(release.bundle).sum(), release.report["certificate"])
"""


def test_a_release_and_its_certificate_are_the_same_on_any_number_of_threads():
    def released(threads):
        limit = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), threads)
        return subprocess.check_output([sys.executable, "-c", _RELEASES], env=os.environ | limit, text=True)

    assert released("1") == released("4") != ""
