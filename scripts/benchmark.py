"""Measure itembank's speed beside other programs, and beside itself on larger banks.

Each figure is a ratio within one run. docs/performance.md has the setup and the results.
"""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import commands, examiners, items, rivals
from benchmarks.timing import Figure

SECTIONS = ("fit", "examiners", "start", "items", "import", "assemble", "years", "report")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--data", type=Path, help="the folder of the real exams")
    parser.add_argument(
        "--rscript", action="append", default=[], help="an Rscript with TAM, psychotools or lme4"
    )
    parser.add_argument("--python", help="a Python with RaschPy and girth")
    parser.add_argument("--postgres", metavar="URL", help="an empty database, for the import")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(Figure.HEADINGS, flush=True)
    missed = False
    for section in given.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            figures = {
                "fit": rivals.fits(folder, given.data, given.rscript, given.python),
                "examiners": examiners.fits(folder, given.data, given.rscript),
                "start": commands.start_up(folder),
                "items": items.adding(folder),
                "import": commands.importing(folder, given.postgres),
                "assemble": commands.assembling(folder),
                "years": commands.many_years(folder),
                "report": commands.reporting(folder),
            }
            for figure in figures[section]:
                print(figure, flush=True)
                missed |= not figure.met
    raise SystemExit(missed)
