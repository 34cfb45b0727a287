"""What the benchmarks share: running the installed commands, timing, and printing Markdown tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path


@dataclass(frozen=True)
class Run:
    code: int
    output: dict
    seconds: float
    gigabytes: float


def run(folder, program, *arguments, accept=(0,)):
    """Run `curator` or `vendor` as installed beside this Python, with the vendor's pinned keys kept in `folder`."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments), "--json"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(Path(folder, "config"))}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        if process.returncode not in accept:
            raise RuntimeError(f"{command} gave {process.returncode}: {errors.read().decode()[-2000:]}")
        return Run(process.returncode, json.load(out), seconds, usage.ru_maxrss / 2**20)


def timed(work, repeats=1):
    """The least of `repeats` times, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def line(*cells):
    texts = ["–" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def main(parts, packages=(), first=lambda: None):
    """Run the parts named on the command line, or all of them."""
    versions = ", ".join(f"{name} {version(name)}" for name in ("evenhand", *packages))
    print(f"{os.cpu_count()} cores; {versions}")
    first()
    for name in sys.argv[1:] or parts:
        parts[name]()
