"""Run ruff, mypy, the import rules and the tests. Arguments go to pytest."""

import os
import subprocess
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    python = prepare(".venv-dev", "[dev]")
    parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
    steps: list[list[str | os.PathLike[str]]] = [
        [python, "-m", "ruff", "check"],
        [python, "-m", "ruff", "format", "--check"],
        [python.with_stem("lint-imports")],
        # Where Python may not save bytecode, each command that a test starts would compile anew.
        [python, "-m", "compileall", "-q", "itembank"],
        [python, "-m", "pytest", *parallel, "-ra", *sys.argv[1:]],
    ]
    # The tests already use every core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    # mypy can use only one, and so runs beside the rest.
    typing = subprocess.Popen([python, "-m", "mypy"], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    codes = [subprocess.call(step, cwd=ROOT, env=environment) for step in steps]
    print(typing.communicate()[0], end="")
    sys.exit(any([*codes, typing.returncode]))
