"""What is left when a command is killed, and what it costs to refuse input past a limit."""

import gzip
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand_shared.files import PARTIAL_SUFFIX
from evenhand_shared.limits import LIMITS
from tests.benchmarks.harness import heading, line, main, timed
from tests.conftest import INIT, Office
from tests.registers import make_register

KILLS = 50
MEMORY_CAP = 2 * 2**30
COMMANDS = {
    "prepare": (["prepare", "--technique", "drop", "--seed", "1"], ["bundle.parquet", "report.html", "report.json"]),
    "verify": (["verify", "predictions.csv"], ["audit.html", "audit.json"]),
    "transform": (["transform", "new.csv"], ["batch.parquet"]),
}


def handed_over(folder):
    office = Office(Path(folder))
    office.init(make_register(1000))
    office.curator("prepare", "--technique", "drop", "--out", "first")
    office.vendor("train", "first/bundle.parquet", "--model", "lr")
    office.save(make_register(50, first=9000), "new.csv")
    return office


def start(office, arguments, **options):
    command = [sys.executable, "-m", "evenhand_curator", *arguments]
    return subprocess.Popen(command, cwd=office.path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def wait_for_writing(office, process):
    def begun():
        return any(name.endswith(PARTIAL_SUFFIX) for _, *names in os.walk(office.path) for name in names[0] + names[1])

    while process.poll() is None and not begun():
        time.sleep(0.0005)


def is_sound(office, arguments, outputs):
    """The ledger checks, each output is whole or absent, the earlier release works, and so does a second go."""
    try:
        office.curator("log")
        for name in ["first/bundle.parquet", *(name for name in outputs if (office / name).exists())]:
            office.curator("check", name)
        office.curator(*arguments, code=(0, 3, 4))
        office.verify()
    except AssertionError as error:
        print(error, file=sys.stderr)
        return False
    return True


def killed(office, arguments, outputs, delay, while_writing):
    """Whether the kill came in time, and whether all is sound afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Office(shutil.copytree(office.path, Path(folder, "copy")))
        with start(copy, arguments) as process:
            if while_writing:
                wait_for_writing(copy, process)
            time.sleep(delay)
            process.kill()
        return process.returncode < 0, is_sound(copy, arguments, outputs)


def kills():
    heading("Killed at random moments", "Command", "Moments", "Kills", "Sound afterwards")
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        office = handed_over(folder)
        for name, (arguments, outputs) in COMMANDS.items():
            # Most of a run writes nothing, so as many kills again follow closely on its first write.
            for moments, longest in (("anywhere", 3), ("while writing", 0.03)):
                sound = []
                while len(sound) < KILLS:
                    delay = generator.uniform(0, longest)
                    in_time, fine = killed(office, arguments, outputs, delay, moments == "while writing")
                    sound += [fine] * in_time
                    longest = longest if in_time else delay
                line(name, moments, len(sound), sum(sound))


def too_large(path):
    with path.open("wb") as file:
        file.truncate(LIMITS.file_bytes + 1)


def too_large_unpacked(path):
    path.write_bytes(gzip.compress(b"0" * 2**26) * (LIMITS.unpacked_bytes // 2**26 + 1))


def too_many_cells(path):
    part = pa.table({f"x{place}": np.zeros(10**6, bool) for place in range(100)})
    with pq.ParquetWriter(path, part.schema) as writer:
        for _ in range(LIMITS.cells // 10**8 + 1):
            writer.write_table(part)


def too_many_columns(path):
    names = ["fell", "gender", *(f"x{place}" for place in range(LIMITS.columns))]
    path.write_text(",".join(names) + ("\n" + ",".join("1" * len(names))) * 1000)


def too_many_groups(path):
    make_register(100_000, groups=[f"group {place}" for place in range(LIMITS.groups + 1)]).to_csv(path, index=False)


def refusals():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    heading(f"Refusals under a cap of {MEMORY_CAP // 2**30} GiB", "Input", "Command", "Seconds", "Exit code", "Message")
    with tempfile.TemporaryDirectory() as used, tempfile.TemporaryDirectory() as empty:
        jobs = [(Office(Path(empty)), INIT), (handed_over(used), ["verify", "register.csv"])]
        for write in (too_large, too_large_unpacked, too_many_cells, too_many_columns, too_many_groups):
            for office, arguments in jobs[: 1 if write is too_many_groups else 2]:
                write(office / "register.csv")
                process = start(office, arguments, preexec_fn=cap, text=True)
                seconds, (_, errors) = timed(process.communicate)
                message = errors.strip().splitlines()[-1]
                line(write.__name__.replace("_", " "), arguments[0], f"{seconds:.1f}", process.returncode, message)


if __name__ == "__main__":
    main({"kills": kills, "refusals": refusals})
