"""The command line. Each command parses its options, calls one use case, and prints the result."""

from itembank.cli import exams, exports, history, items, reporting, sittings, standards, upkeep
from itembank.cli.app import app, main

__all__ = [
    "app",
    "exams",
    "exports",
    "history",
    "items",
    "main",
    "reporting",
    "sittings",
    "standards",
    "upkeep",
]

# The help lists the year's work first, in the order in which it is done.
_CYCLE = (
    "demo init add-items add-cohort add-exam assemble set-standard classify review adjust report "
    "publish"
)
_PLACES = {name: place for place, name in enumerate(_CYCLE.split())}
app.registered_commands.sort(key=lambda each: _PLACES.get(each.name or "", len(_PLACES)))
