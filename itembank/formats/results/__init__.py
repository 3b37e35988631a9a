"""Files of results. Each layout is a module with `matches` and `read`."""

from itembank.formats.records import CountsFile, ResultsFile
from itembank.formats.results import (
    blackboard,
    canvas_classic,
    canvas_new,
    counts,
    gradescope,
    inspera,
    moodle,
    plain,
    zipgrade,
)
from itembank.formats.results.attempts import one_attempt_each
from itembank.formats.results.identity import is_id_heading
from itembank.formats.table import plain_name, read_table, without_labelled_foot
from itembank.options import File, Importing
from itembank.phrases import phrase
from itembank.wording import fold

_EXPORTS = (moodle, canvas_classic, canvas_new, blackboard, inspera, gradescope, zipgrade)


def read_results(file: File, options: Importing) -> ResultsFile | CountsFile:
    """Recognise the layout and read it, with one script for each candidate."""

    def is_key(heading: str) -> bool:
        if options.id_column and fold(heading) == fold(options.id_column):
            return True
        return (
            is_id_heading(heading)
            or moodle.is_slot(heading)
            or plain_name(heading) in counts.SUCCESSES
        )

    table = read_table(file, is_key, options.sheet)
    export = next((layout for layout in _EXPORTS if layout.matches(table)), None)
    if options.responses and export is not moodle:
        raise table.refuse(
            phrase("{responses} goes with a Moodle Grades report, and this is not one.")
        )
    if export:
        return one_attempt_each(export.read(without_labelled_foot(table), options), options.attempt)
    return (counts if counts.matches(table) else plain).read(table, options)
