"""`set-standard`: show the stored standard, or set one."""

from dataclasses import replace

from itembank.bank.exams import cautions
from itembank.bank.marked import in_force, load_amendments
from itembank.bank.papers import Paper, get_paper
from itembank.bank.publications import covering
from itembank.bank.standards import settings as options
from itembank.bank.standards.bayesian import LEAST_HISTORY
from itembank.bank.standards.computing import compute
from itembank.bank.standards.inputs import Context
from itembank.bank.standards.stored import find_standard, store_standard
from itembank.errors import ItembankError, Problem, UsageError
from itembank.options import StandardSettings, need_reason
from itembank.results.standards import Standard
from itembank.store.work import Work
from itembank.wording import listing, percent


def set_standard(
    work: Work,
    exam: str,
    wanted: StandardSettings,
    replacing: bool,
    reason: str | None,
    trying: bool,
) -> Standard:
    """With `trying`, as in a dry run, other settings than the stored ones need no `replacing`."""
    given = options.given(wanted)
    if replacing:
        reason = need_reason(reason, "--replace")
    paper = get_paper(work, exam)
    old = find_standard(work, paper.exam_id)
    if old and not replacing:
        stored = vars(old.result.settings)
        differ = [name for name, value in given.items() if stored[name] != value]
        if not differ:
            return replace(old.result, already_stored=True)
        if not trying:
            raise ItembankError(
                f"{paper.exam} already has a standard of {percent(old.result.pass_mark)} "
                f"({old.result.method}), with other settings.",
                [
                    Problem(f"stored as {stored[name] or 'not set'}.", options.flag(name))
                    for name in differ
                ],
                "Try yours with --dry-run, or store them with --replace --reason TEXT.",
            )
    context = Context(work, paper, options.resolve(given))
    if (context.settings.min_stations or 0) > len(paper):
        raise UsageError(f"--min-stations is above the {len(paper)} items of {paper.exam}.")
    result, inputs = compute(context)
    result = _with_thin_history_checked(result, paper, reason)
    notes = [*cautions(paper), *_effects(context)]
    if old and (lost := options.not_default(old.result.settings).keys() - given.keys()):
        flags = listing(map(options.flag, sorted(lost)))
        notes.append(f"The stored standard had {flags}, which these settings do not repeat.")
    entry = work.log(
        "replace-standard" if old else "set-standard", reason=reason, exams=[paper.exam_id]
    )
    stored_now = store_standard(work, entry, paper.exam_id, result, inputs).result
    return replace(stored_now, notes=(*stored_now.notes, *notes))


def _with_thin_history_checked(result: Standard, paper: Paper, reason: str | None) -> Standard:
    """A few easy reused items must not set the pass mark of a whole new paper unnoticed."""
    if result.bayesian is None or result.bayesian.share_with_history >= LEAST_HISTORY:
        return result
    thin = (
        f"Only {percent(result.bayesian.share_with_history, 0)} of the marks of {paper.exam} have "
        f"history ({result.bayesian.items_with_history} of {len(paper)} items)"
    )
    if reason and reason.strip():
        return replace(result, notes=(f"{thin}.", *result.notes))
    ways = [
        "Set it another way: --method fixed --pass-mark 50%, or --method angoff with a panel.",
        "After the sitting, --method equated allows for the new items, and cohen needs no history.",
        "To accept this figure all the same, add --reason TEXT.",
    ]
    if any(version.local_to for version in paper.versions):
        ways.insert(0, "If its numbered questions were used before, say which with link-items.")
    raise ItembankError(
        f"{thin}, which is too little to trust. They would set a pass mark of "
        f"{percent(result.pass_mark)}. Nothing was stored.",
        map(Problem, ways),
    )


def _effects(context: Context) -> list[str]:
    notes = []
    for sitting in context.own:
        if covering(context.work, sitting):
            notes.append(f"The results of {sitting} stand until you publish a new edition.")
        if any(a.kind == "drop" for a in in_force(load_amendments(context.work, sitting.id))):
            notes.append(f"For {sitting}, classify recomputes this without the dropped items.")
    return notes
