"""Do the declared lower bounds work? Install exactly those versions, then run the demo and the stored-format tests."""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

from packaging.requirements import Requirement

from tests.benchmarks.harness import heading, line

ROOT = Path(__file__).parents[2]
TEST_TOOLS = ["hypothesis", "openpyxl", "pytest"]


def lower_bounds(project=ROOT):
    """By package, for the dependencies and the users' extras that apply on this machine."""
    declared = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [own for name, own in declared.get("optional-dependencies", {}).items() if name not in ("bench", "dev")]
    needs = [Requirement(text) for texts in (declared["dependencies"], *extras) for text in texts]
    return {
        need.name: next(bound.version for bound in need.specifier if bound.operator == ">=")
        for need in needs
        if need.marker is None or need.marker.evaluate()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=["tests/test_stored_formats.py"], help="the test files to run")
    parser.add_argument("--venv", type=Path, help="keep the environment in this folder, and use it again")
    options = parser.parse_args()
    bounds = lower_bounds()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.venv or Path(scratch, "venv")).resolve()
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

        def succeeds(*arguments):
            return subprocess.run([python, "-m", *arguments], cwd=ROOT, env=environment).returncode == 0

        if not succeeds("pip", "install", "--quiet", ROOT, *TEST_TOOLS, *map("==".join, bounds.items())):
            sys.exit("The lowest versions cannot be installed together.")
        results = {
            "The demo": succeeds("evenhand_curator", "demo", "--out", Path(scratch, "demo")),
            " ".join(options.tests): succeeds("pytest", "--quiet", *options.tests),
        }
    heading(f"The lowest versions, under Python {sys.version.split()[0]}", "Package", "Version")
    for name, bound in bounds.items():
        line(name, bound)
    heading("What they run", "Check", "Result")
    for name, passed in results.items():
        line(name, "passed" if passed else "FAILED")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
