"""What all commands share: `--db`, `--json`, `--output`, `--dry-run`, and printing the result.

A command's first parameter is the bank. A parameter whose type is a dataclass of options becomes
one option for each of its fields, so that Python and the command line cannot drift apart.
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer

from itembank.bank.standards.methods import method_names
from itembank.cli.help import EVERY_COMMAND, ByHeading
from itembank.cli.voice import COMMAND_LINE, flag
from itembank.errors import BadOption
from itembank.options import BOARD_REASON, PRIVATE_REASON, ROUND, SittingChoice, option
from itembank.phrases import worded
from itembank.validation import alternatives, choices

if TYPE_CHECKING:
    from itembank.results.common import Result

Command = TypeVar("Command", bound=Callable[..., "Result"])

Exam = Annotated[str, typer.Option("--exam", metavar="EXAM", help="The exam.")]
Exams = Annotated[
    list[str],
    typer.Option("--exam", metavar="EXAM", help="The exam. Repeat to take several papers as one."),
]
ExamName = Annotated[str, typer.Argument(metavar="EXAM", help="The exam's name.")]
File = Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="The file to read.")]
Output = Annotated[
    Path, typer.Option("--output", metavar="FILE", readable=False, help="The file to write.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]
BoardReason = Annotated[str, typer.Option("--reason", help=BOARD_REASON)]
MaybeBoardReason = Annotated[str | None, typer.Option("--reason", help=BOARD_REASON)]
PrivateReason = Annotated[str, typer.Option("--reason", help=PRIVATE_REASON)]
MaybePrivateReason = Annotated[str | None, typer.Option("--reason", help=PRIVATE_REASON)]
Replace = Annotated[
    bool, typer.Option("--replace", help="Supersede what is stored. Needs --reason.")
]
Edition = Annotated[int | None, typer.Option(help="An earlier published edition.")]
Draft = Annotated[bool, typer.Option("--draft", help="What the next edition would say.")]
MaybeExams = Annotated[
    list[str] | None,
    typer.Option("--exam", metavar="EXAM", help="The exam. Repeat to take several papers as one."),
]
AssessmentName = Annotated[str, typer.Argument(metavar="NAME", help="The assessment's name.")]
Assessment = Annotated[
    str | None,
    typer.Option("--assessment", metavar="NAME", help="An assessment, in place of --exam."),
]
Cohort = Annotated[str, typer.Option("--cohort", help="The cohort.")]
Groups = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", readable=False, help="Candidates' attributes, to compare their groups."
    ),
]

Db = Annotated[
    str,
    typer.Option(
        "--db",
        envvar="ITEMBANK_DB",
        metavar="PATH|URL",
        help="The bank.",
        rich_help_panel=EVERY_COMMAND,
    ),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON document.", rich_help_panel=EVERY_COMMAND)
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")
]
_Table = Annotated[
    Path | None,
    typer.Option(
        "--output", metavar="FILE", readable=False, help="Also write the table, as .csv or .xlsx."
    ),
]


@dataclass(frozen=True, kw_only=True)
class SittingOptions:
    """The options that choose among an exam's sittings."""

    cohort: str | None = option("The cohort.")
    date: str | None = option("The date of the sitting, or its year.")
    resit: bool | None = option("The sitting is a resit.")
    round: int | None = option(ROUND)

    def of(self, exam: str) -> SittingChoice:
        return SittingChoice(exam, self.cohort, self.date, self.resit, self.round)

    def of_all(self, exams: Sequence[str]) -> list[SittingChoice]:
        """Papers are sat on different days, so the date and the round are those of the last."""
        resit = True if (self.round or 1) > 1 else self.resit
        return [
            *(SittingChoice(exam, self.cohort, None, resit) for exam in exams[:-1]),
            self.of(exams[-1]),
        ]

    def need_papers(self, exams: Sequence[str] | None) -> list[SittingChoice]:
        if not exams:
            raise BadOption("Give --exam, or --assessment with --cohort.")
        return self.of_all(exams)

    def need_cohort(self, exams: Sequence[str] | None) -> str:
        """Return the cohort, which an assessment needs since it chooses its own sittings."""
        if exams or self.cohort is None or self != SittingOptions(cohort=self.cohort):
            raise BadOption(
                "--assessment goes with --cohort, and not with --exam, --date, --resit or --round."
            )
        return self.cohort


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
    )


def one_of(names: Iterable[str]) -> Any:
    """The type of an option that takes one of these."""
    return Literal[tuple(names)]


def _typed_as(field: "dataclasses.Field[Any]") -> Any:
    """The type to parse: a date or a proportion reaches the use case as the text that was typed."""
    allowed = method_names() if field.name == "method" else choices(field.type)
    kinds = alternatives(field.type)
    if allowed:
        return one_of(map(str, allowed)) | None
    if get_origin(field.type) is Sequence:
        return (
            list[Path] | None
            if bytes in alternatives(get_args(field.type)[0])
            else list[str] | None
        )
    if bytes in kinds:
        return Path | None
    return str | None if str in kinds else field.type


def _options_of(options: Any) -> list[inspect.Parameter]:
    parameters = []
    for field in fields(options):
        described = typer.Option(
            flag(field.name),
            help=worded(field.metadata["help"], COMMAND_LINE),
            metavar="<str>" if get_origin(field.type) is Sequence else None,
            rich_help_panel=field.metadata["heading"],
        )
        default = None if field.default == () else field.default
        parameters.append(_parameter(field.name, Annotated[_typed_as(field), described], default))
    return parameters


def command(
    app: typer.Typer, name: str, *, writes: bool = False, table: bool = False
) -> Callable[[Command], Command]:
    """Register a command. One that `writes` takes --dry-run, and one with a `table`, --output."""

    def register(function: Command) -> Command:
        declared = list(inspect.signature(function).parameters.values())[1:]
        groups = {
            parameter.name: parameter.annotation
            for parameter in declared
            if is_dataclass(parameter.annotation)
        }
        parameters = []
        for parameter in declared:
            if parameter.name in groups:
                parameters += _options_of(parameter.annotation)
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
        if table:
            parameters.append(_parameter("table_file", _Table, None))
            parameters.append(_parameter("overwrite_table", Overwrite, False))
        if writes:
            parameters.append(_parameter("dry_run", DryRun, False))
        parameters += [_parameter("as_json", Json, False), _parameter("db", Db, "itembank.db")]

        def callback(**given: Any) -> None:
            try:
                from itembank.cli.running import execute

                execute(function, groups, **given)
            except KeyboardInterrupt:
                raise typer.Abort from None

        callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        callback.__annotations__ = {given.name: given.annotation for given in parameters}
        help = inspect.getdoc(function) or ""
        app.command(name, cls=ByHeading, help=help, short_help=help.partition("\n")[0])(callback)
        return function

    return register
