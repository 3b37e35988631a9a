"""How the command line names the options and calls that a message points to."""

import re
import shlex

from itembank.phrases import Call, Field, Moment, Phrase, Term, Together, Voice, worded

_FIELDS = {
    "file": "FILE",
    "output": "--output FOLDER",
    "id_column": "--id-column HEADING",
    "location": "--db and ITEMBANK_DB",
    "reason": "--reason TEXT",
    "sheet": "--sheet NAME",
    "replacement": "--for",
}
_CALLS = {
    "assessment_feedback": "feedback",
    "publish_assessment": "publish",
    "classify_file": "classify FILE",
    "decide_file": "decide --file FILE",
    "delete_items": "delete-item",
    "dry_run": "--dry-run",
    "release_items": "release-item",
    "approve_items": "approve-item",
    "edit_items": "edit-item",
    "export_rating_sheet": "export ratings",
    "retire_items": "retire-item",
}
# These need no arguments, so they are shown ready to type.
_WHOLE_COMMANDS = ("compact", "init", "log", "status", "upgrade", "verify")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _quoted(value: str) -> str:
    """Ready to paste. Double quotation marks suit every shell, where the text allows them."""
    if re.fullmatch(r"[\w%.,:/+=@-]+", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"'


class _CommandLine:
    def field(self, field: Field) -> str:
        name = flag(field.name)
        if field.value is None:
            return _FIELDS.get(field.name, name)
        return f"{name} {_quoted(str(field.value))}"

    def call(self, call: Call) -> str:
        if call.name in _WHOLE_COMMANDS:
            return f"`itembank {call.name}`"
        return _CALLS.get(call.name, call.name.replace("_", "-"))

    def together(self, together: Together) -> str:
        return " ".join(worded(Phrase(part), self) for part in together.parts)

    def term(self, term: Term) -> str:
        return term.name

    def moment(self, moment: Moment) -> str:
        return str(moment)

    def rest_of_table(self) -> str:
        return "--output FILE writes them all"


COMMAND_LINE: Voice = _CommandLine()
