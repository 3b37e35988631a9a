"""`swap-item`."""

from dataclasses import replace

import msgspec
import numpy as np

from itembank.bank import exams
from itembank.bank.assembling import rules as requirements
from itembank.bank.assembling.choosing import describe, worth_of
from itembank.bank.assembling.pool import Pool, load_pool
from itembank.bank.assembling.rules import Request
from itembank.bank.lookup import find_exam
from itembank.errors import ItembankError, Problem
from itembank.measure import assembly
from itembank.measure.arrays import Ints
from itembank.measure.assembly import Programme, Row, Rule
from itembank.records import BlueprintRow
from itembank.results.items import Assembled
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import listing

_SWAP_SECONDS = 30


def swap(work: Work, exam: str, item: str, replacement: str | None) -> Assembled:
    """Replace an item, with the rest of its case, and keep every requirement of the exam."""
    paper = exams.draft(work, exam)
    pool = load_pool(work)
    if any(version.local_to for version in paper.versions):
        raise ItembankError(
            f"The questions of {paper.exam} are only numbered.", remedy="Use link-items first."
        )
    row = work.session.get_one(models.Exam, paper.exam_id)
    out = paper.codes[paper.column(item)]
    order = np.array([pool.named([code])[0] for code in paper.codes])
    wanted = msgspec.convert(row.assembly, Request) if row.assembly else _as_it_is(pool, order, out)
    if replacement and not row.assembly:  # nobody asked for the rules that were inferred
        new = (
            pool.is_new[[*order, *pool.named([replacement])]].sum()
            - pool.is_new[pool.named([out])].sum()
        )
        wanted = replace(wanted, marks=None, blueprint=(), new_items=int(new))
    wanted = replace(
        wanted,
        include=_without(pool, wanted.include, out),
        exclude=(*_without(pool, wanted.exclude, replacement), out),
        overlap_with=tuple(name for name in wanted.overlap_with if find_exam(work, name)),
    )
    leaving = np.isin(range(len(pool)), pool.named([out]))
    for group in requirements.groups(pool, wanted.together, requirements.CASE_TAG):
        leaving[group] |= leaving[group].any()
    staying = order[~leaving[order]]
    bars = {
        reason: barred & ~np.isin(range(len(pool)), staying)
        for reason, barred in requirements.barred(work, pool, wanted).items()
    }
    rules = [
        *requirements.rules(work, pool, wanted, bars),
        Rule("the other items kept", [Row.count(staying, len(staying))]),
    ]
    if replacement:
        if pool.named([replacement])[0] in order:
            raise ItembankError(f"{replacement} is already on {paper.exam}.")
        rules.append(Rule(f"{replacement} included", [Row.count(pool.named([replacement]), 1)]))
    targets = requirements.target_rules(pool, wanted)
    if not row.assembly:  # it never promised a mean, or that its two means would agree
        targets = [] if replacement else targets[1:]
    programme = Programme(worth_of(pool, wanted), [*rules, *targets])
    solution = assembly.solve(programme, _SWAP_SECONDS, gap=0)
    if solution.chosen is None:
        clashing = assembly.conflict(len(pool), programme.rules, _SWAP_SECONDS)
        headline = f"No item can replace {out}. These requirements cannot all hold:"
        raise ItembankError(
            headline,
            [Problem(r.name) for r in clashing],
            "Assemble again with --exclude."
            if row.assembly
            else "Name the replacement with --for.",
        )
    coming = np.setdiff1d(np.flatnonzero(solution.chosen), staying)
    at = int(leaving[order].argmax())
    order = np.concatenate([staying[:at], coming, staying[at:]])
    paper = replace(paper, versions=[pool.versions[number] for number in order])
    result = describe(work, paper, pool, order, wanted)
    changed = [pool.versions[number] for number in (*pool.named([out]), *coming)]
    work.log("swap-item", exams=[paper.exam_id], items=(version.item_id for version in changed))
    exams.set_order(work, paper.exam_id, paper.versions)
    if row.assembly:
        row.assembly = msgspec.to_builtins(wanted)
    note = f"{listing(version.code for version in changed[1:])} replaces {out}."
    return replace(result, notes=(note, *result.notes))


def _without(pool: Pool, codes: tuple[str, ...], item: str | None) -> tuple[str, ...]:
    return tuple(code for code in codes if not item or pool.named([code]) != pool.named([item]))


def _as_it_is(pool: Pool, order: Ints, out: str) -> Request:
    """An exam that was not assembled keeps its size, its mean and the item's topic."""
    earned, available = (each[order].sum() for each in pool.means["expected"])
    topic = pool.versions[pool.named([out])[0]].item.topic
    same = sum(pool.versions[number].item.topic == topic for number in order)
    return Request(
        target_mean=float(earned / available) if available else 0.625,
        seed=0,
        items=len(order),
        marks=float(pool.marks[order].sum()),
        blueprint=(BlueprintRow(topic, same, same),) if topic else (),
        new_items=int(pool.is_new[order].sum()),
    )
