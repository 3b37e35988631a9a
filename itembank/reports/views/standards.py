"""Pass marks, and the methods side by side."""

from collections.abc import Sequence
from statistics import fmean

from itembank import wording
from itembank.domain.decision import Policy
from itembank.domain.standard import Settings
from itembank.phrases import Field, Phrase, Term, joined, phrase
from itembank.reports.document import (
    Block,
    Column,
    Document,
    Heading,
    Table,
    interval,
    marks,
    percent,
    points,
    whole,
)
from itembank.reports.views.base import MOST_ON_SCREEN, SITTING, describe, signature
from itembank.results.standards import (
    Bayesian,
    ChosenStandard,
    CohortFigure,
    Comparison,
    InForce,
    PanelReview,
    Ratings,
    Replay,
    Standard,
    StoredPanel,
)
from itembank.wording import count, listing, percent_range

POLICIES = {
    Policy.AS_MARKED: "results that are too close to call stand as marked",
    Policy.BENEFIT_OF_DOUBT: "fails that are too close to call are passed",
    Policy.PATIENT_SAFETY: "passes that are too close to call are failed",
    Policy.DEFER: "results that are too close to call await a follow-up",
}
_METHOD = Column("method", "Method", lambda name: Phrase(Term(name)))


def pass_mark_line(pass_mark: float, to_pass: float, total: float, places: int = 1) -> str:
    """The percentage is shown closely enough that the mark below visibly fails."""
    places = max(places, wording.places_apart(pass_mark, [(to_pass - 1) / total]))
    return (
        f"{wording.percent(pass_mark, places)}: {wording.marks(to_pass)} of "
        f"{wording.marks(total)} marks to pass"
    )


def rules_blocks(settings: Settings) -> list[Block]:
    rules = [f"Policy: {POLICIES[settings.policy]} (alpha {settings.alpha:g})."]
    if settings.defer_below or settings.defer_below_sem:
        errors = f"the pass mark plus {settings.defer_below_sem or 0:g} standard errors"
        line = wording.percent(settings.defer_below) if settings.defer_below else errors
        rules = [f"Everyone under {line} has a second stage, clear fails included."]
    bounds = {"at least": settings.at_least, "at most": settings.at_most}
    if held := [f"{word} {wording.percent(share)}" for word, share in bounds.items() if share]:
        rules.append(f"The pass mark is {listing(held)}.")
    if settings.follow_up:
        rules.append("Alpha is shared between this paper and a follow-up.")
    if settings.add_sem:
        rules.append(
            f"{settings.add_sem:+g} standard errors of measurement are added once the marks are in."
        )
    if settings.round:
        rules.append(f"The pass mark is rounded ({settings.round}) to a whole {settings.round_to}.")
    if settings.min_stations == "auto":
        rules.append(
            "As many stations must be passed as a candidate on the pass mark is predicted to pass."
        )
    elif settings.min_stations:
        rules.append(f"At least {count(settings.min_stations, 'station')} must be passed as well.")
    if settings.no_detriment:
        rules.append("A dropped item still counts for those whom it helps.")
    if settings.exclude_judge:
        rules.append(f"Left out of the panel: {listing(settings.exclude_judge)}.")
    return [" ".join(rules)]


def judges_blocks(panel: PanelReview | None) -> list[Block]:
    if panel is None:
        return []
    flags = [
        Column("stands_apart", "Apart", lambda apart: "stands apart" if apart else ""),
        Column("excluded", "Left out", lambda excluded: "left out" if excluded else ""),
    ]
    figures = [percent("pass_mark", "Pass mark"), percent("pass_mark_without", "The others'")]
    if len({judge.items for judge in panel.judges}) > 1:
        figures.insert(0, whole("items", "Items rated"))
    blocks: list[Block] = [
        Heading("The judges"),
        Table([Column("judge", "Judge"), *figures, *flags], panel.judges),
    ]
    for judge in (judge for judge in panel.judges if judge.stands_apart or judge.excluded):
        gap = 100 * (judge.pass_mark - judge.pass_mark_without)
        side = "above" if gap > 0 else "below"
        said = [f"{judge.judge} is {abs(gap):.0f} points {side} the others."]
        if judge.results_turning is None:
            said.append("Once the marks are in, this says how many results turn on that.")
        else:
            said.append(f"That makes the difference to {count(judge.results_turning, 'result')}.")
        if not judge.excluded:
            said.append(
                phrase(
                    "Hold a second round with {export_rating_sheet() second_round}, or use {}.",
                    Field("exclude_judge", judge.judge),
                )
            )
        blocks.append(joined(" ", *said))
    if panel.disagreements:
        ratings = [percent(key, key.title(), 0) for key in ("mean", "lowest", "highest")]
        blocks += [
            Heading("Items on which they differ by over 30 points"),
            Table([Column("item", "Item"), *ratings], panel.disagreements, 10),
        ]
    return blocks


def _history(result: Standard, bayesian: Bayesian) -> list[Block]:
    return [
        f"{bayesian.items_with_history} of {count(result.items, 'item')} have history "
        f"({wording.percent(bayesian.share_with_history, 0)} of the marks): "
        f"{bayesian.successes:,.0f} successes and {bayesian.failures:,.0f} failures.",
        f"Past performance has a median of {wording.percent(bayesian.median)} (95% interval "
        f"{percent_range(bayesian.interval)}). The interval says nothing about new items.",
    ]


def figure_blocks(result: Standard) -> list[Block]:
    stands: Standard | InForce = result.in_force or result
    line = pass_mark_line(stands.pass_mark, stands.marks_to_pass, stands.total_marks)
    if result.in_force:
        ends, sequel = result.in_force.interval, [*result.in_force.steps]
    else:
        ends, sequel = result.pass_mark_interval, _how_it_may_move(result)
        if result.settings.add_sem:
            line += ", before standard errors of measurement are added"
    which = "announced pass mark" if result.provisional and not result.in_force else "pass mark"
    whose = f"{result.exam} for cohort {result.cohort}" if result.cohort else result.exam
    blocks: list[Block] = [f"The {which} of {whose} is {line}.", result.basis, *sequel]
    return [*blocks, f"Its 95% interval is {percent_range(ends)}."] if ends else blocks


def _how_it_may_move(result: Standard) -> list[str]:
    if not result.may_give_way:
        return ["It governs whatever the marks show."] if result.settings.as_announced else []
    rule = (
        "After marking it stands if it is within one point of the equated pass mark, which allows "
        "for how hard this paper proves; otherwise that one governs."
    )
    if result.likely_pass_mark is None:
        return [rule]
    likely = wording.percent(result.likely_pass_mark)
    return [rule, f"History alone shows that it is likely to move, to about {likely}."]


def sources(result: Standard) -> list[Block]:
    blocks: list[Block] = ["", *_history(result, result.bayesian)] if result.bayesian else []
    sizes = [*SITTING, whole("items", "Items")]
    if any(source.responses for source in (*result.used, *result.left_out)):
        sizes.append(whole("responses", "Responses"))
    why = Column("left_out_because", "Because")
    if result.used:
        blocks += [Heading("Sittings used"), Table(sizes, result.used, MOST_ON_SCREEN)]
    if result.left_out:
        blocks += [Heading("Left out"), Table([*sizes, why], result.left_out, MOST_ON_SCREEN)]
    return blocks


def cohort_blocks(figures: Sequence[CohortFigure]) -> list[Block]:
    columns = [
        Column("cohort", "Cohort"),
        _METHOD,
        percent("pass_mark", "Pass mark"),
        marks("marks_to_pass", "To pass"),
        marks("total_marks", "Out of"),
    ]
    return [Heading("Cohorts with their own pass mark"), Table(columns, figures)] if figures else []


def replaced_in_words(pass_mark: float) -> str:
    return f"It replaces a standard that was announced as {wording.percent(pass_mark)}."


@describe.register
def standard(result: Standard) -> Document:
    blocks = figure_blocks(result)
    blocks += [*rules_blocks(result.settings), *cohort_blocks(result.by_cohort)]
    verb = "Already stored" if result.already_stored else "Set"
    blocks.append(signature(verb, result.signed))
    if result.replaced_pass_mark is not None:
        blocks.append(replaced_in_words(result.replaced_pass_mark))
    blocks += [*judges_blocks(result.panel), *sources(result)]
    figures = [
        percent("pass_mark", ""),
        interval("pass_mark_interval"),
        marks("marks_to_pass", ""),
        marks("total_marks", ""),
    ]
    row = vars(result)
    if result.in_force:
        row = row | vars(result.in_force) | {"pass_mark_interval": result.in_force.interval}
    return Document(blocks, Table([Column("exam", ""), _METHOD, *figures], [row]))


@describe.register
def _chosen(result: ChosenStandard) -> Document:
    verb = "Already chosen" if result.already_stored else "Chosen"
    settings = result.settings
    whose = "each cohort's own marks" if settings.per_cohort else "the marks"
    blocks = [
        f"The standard of {result.exam} is {result.method}. It takes its figure from {whose}.",
        *([f"It is held to the standard of {settings.reference}."] if settings.reference else []),
        *rules_blocks(settings),
        signature(verb, result.signed),
    ]
    if settings.for_cohort:
        blocks = [f"{result.exam} has a standard only for the cohorts below."]
    blocks += cohort_blocks(result.by_cohort)
    return Document(blocks, Table([Column("exam", ""), _METHOD], [result]))


def ratings_table(panel: StoredPanel) -> Table:
    by_item = panel.method in ("angoff", "ebel")
    columns = [percent(f"judge {judge}", judge, 0) for judge in panel.judges]
    rows = [
        {"item": name if by_item else name.replace("_", " "), "mean": fmean(by_judge.values())}
        | {f"judge {judge}": share for judge, share in by_judge.items()}
        for name, by_judge in panel.ratings.items()
    ]
    return Table(
        [Column("item", "Item" if by_item else "Figure"), *columns, percent("mean", "Mean", 0)],
        rows,
        400,
    )


@describe.register
def ratings(result: Ratings) -> Document:
    blocks: list[Block] = [] if result.panels else [f"{result.exam} has no judges' ratings."]
    for panel in result.panels:
        blocks += [
            Heading(f"{panel.method.title()} ratings, by {count(len(panel.judges), 'judge')}"),
            signature("Stored", panel.signed)
            if panel.signed
            else "They were given for other exams.",
            *([f"Not yet rated: {listing(panel.unrated, 30)}."] if panel.unrated else []),
            *judges_blocks(panel.review),
            Heading("Every rating"),
            ratings_table(panel),
        ]
    return Document(blocks, ratings_table(result.panels[0]) if result.panels else Table([], []))


@describe.register
def comparison(result: Comparison) -> Document:
    columns = [
        _METHOD,
        Column("is_stored", "Stored", lambda stored: "stored" if stored else ""),
        percent("pass_mark", "Pass mark"),
        interval("interval"),
        marks("marks_to_pass", "To pass"),
        percent("pass_rate", "Pass rate"),
        Column("would_pass", "Would pass", lambda ids: listing(ids, 4)),
        Column("would_fail", "Would fail", lambda ids: listing(ids, 4)),
    ]
    table = Table(columns, result.methods)
    against = (
        f" Results are compared with those of the {result.compared_with} pass mark."
        if result.cohort
        else ""
    )
    blocks: list[Block] = [f"Pass marks for {result.exam} by each method.{against}"]
    blocks += [table] if result.methods else []
    if result.unavailable:
        blocks += [
            Heading("Not available"),
            Table([_METHOD, Column("needs", "Why")], result.unavailable),
        ]
    return Document(blocks, table)


@describe.register
def replay(result: Replay) -> Document:
    methods = [record.method for record in result.methods]
    records = [
        _METHOD,
        whole("sittings", "Sittings"),
        percent("pass_mark", "Mean pass mark"),
        percent("pass_mark_sd", "SD"),
        percent("pass_rate", "Mean pass rate"),
        percent("pass_rate_sd", "SD"),
        points("gap_from_bayesian", "Points above Bayesian"),
        percent("same_result_as_bayesian", "Same result"),
    ]
    figures = [
        percent("mean_score", "Mean"),
        interval("predicted_interval", "Predicted"),
        percent("own_pass_mark", "Own"),
    ]
    rows = [vars(sitting) | sitting.pass_marks for sitting in result.sittings]
    table = Table([*SITTING[:3], *figures, *(percent(m, m) for m in methods)], rows, MOST_ON_SCREEN)
    blocks: list[Block] = [
        f"{count(len(result.sittings), 'first sitting')} replayed, each from what was known "
        "before it.",
        Table(records, result.methods),
        table,
    ]
    if result.prediction_error is not None:
        blocks.append(
            f"The Bayesian interval held the cohort's mean in {result.predictions_held} of "
            f"{count(result.predictions, 'sitting')}; its median was typically "
            f"{100 * result.prediction_error:.1f} points off."
        )
    if result.matching_multiplier is not None:
        blocks.append(
            f"A multiplier of {result.matching_multiplier:.2f} would best have matched your own "
            "pass marks."
        )
    else:
        blocks.append(
            phrase(
                "To find the multiplier that matches your own pass marks, store them with "
                "{method=fixed}."
            )
        )
    return Document(blocks, table)
