"""The place that an item leaves on a draft, and what could fill it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.exams.assembly.pilots import beside_an_enemy, choose_pilots
from itembank.bank.exams.assembly.pool import load_pool
from itembank.bank.exams.assembly.rules import (
    NEW,
    barred_items,
    cases,
    content_rules,
    included,
    members,
    target_rules,
    worth_of,
)
from itembank.domain.arrays import Flags, Ints
from itembank.domain.exam import Paper
from itembank.domain.requirements import BlueprintRow, Requirements
from itembank.errors import Conflict, NoAnswer, Problem
from itembank.measure import assembly
from itembank.measure.assembly import Programme, Row, Rule
from itembank.phrases import phrase
from itembank.store.transaction import Transaction

_SECONDS = 30
_USUAL_MEAN = 0.625
_COST_OF_A_GAP = 3  # in merit, for the whole range of facility


class Vacancy:
    """An item leaves with the rest of its case. Items go by their numbers in the pool."""

    def __init__(self, tx: Transaction, paper: Paper, item: str, replacement: str | None) -> None:
        named = [version.name for version in paper.versions if version.local_to]
        named += [replacement] if replacement else []
        self.pool = pool = load_pool(tx, store.exams.get(tx, paper.exam).series, named)
        if any(version.local_to == paper.exam for version in paper.versions):
            raise Conflict(
                f"The questions of {paper.exam} are only numbered.",
                remedy=phrase("Use {link_items()} first."),
            )
        self._tx, self.out = tx, paper.versions[paper.column(item)]
        self.named = pool.item_ids([replacement])[0] if replacement else None
        if self.named in paper.item_ids:
            raise Conflict(f"{replacement} is already on {paper.exam}.")
        self.order = np.array([pool.number(item_id) for item_id in paper.item_ids])
        self.pilots = pool.among(self.order[~paper.counted])
        self._counted = pool.among(self.order[paper.counted])
        self.assembled = store.exams.requirements(tx, paper.exam_id)
        before = self.assembled or self._as_it_is()
        self.wanted = replace(
            before,
            include=tuple(n for n in before.include if n != self.out.item_id),
            exclude=(*(n for n in before.exclude if n != self.named), self.out.item_id),
        )
        self.leaving = pool.among(pool.numbers([self.out.item_id]))
        for group in cases(pool, self.wanted):
            self.leaving[group] |= self.leaving[group].any()
        self.leaving &= pool.among(self.order)
        self.staying = self.order[~self.leaving[self.order]]
        self.is_of_a_pilot = bool(self.pilots[pool.number(self.out.item_id)])
        self._barred = barred_items(tx, pool, self.wanted, paper.exam)

    def _as_it_is(self) -> Requirements:
        """An exam that was made by hand keeps its size, and its marks unless an item is named."""
        pool, order = self.pool, np.flatnonzero(self._counted)
        mean = pool.expected_mean.over(order)
        return Requirements(
            target_mean=_USUAL_MEAN if mean is None else mean,
            seed=0,
            items=len(order),
            marks=None if self.named else float(pool.marks[order].sum()),
            new_items=int(pool.is_new[order].sum()),
            kind=None if self.named else self.out.item.belongs_with,
            apart_from_unsat=not self.named,
        )

    @property
    def place(self) -> int:
        return int(self.leaving[self.order].argmax())

    def filled_with(self, coming: Ints) -> Ints:
        return np.concatenate([self.staying[: self.place], coming, self.staying[self.place :]])

    def best(self, most: int) -> list[Ints]:
        """Return the best ways to fill it, or refuse with the requirements that leave none."""
        return list(self._pilots(most) if self.is_of_a_pilot else self._that_count(most))

    def _pilots(self, most: int) -> Iterator[Ints]:
        pool, barred = self.pool, dict(self._barred)
        asked_for = pool.among(pool.numbers([self.named] if self.named else []))
        luck = asked_for * 2.0 + np.random.default_rng(self.wanted.seed).random(len(pool))
        barred["offered"] = offered = self.leaving.copy()
        for offers in range(most):
            try:
                staying, size = pool.among(self.staying), int(self.leaving.sum())
                chosen = choose_pilots(pool, self.wanted, barred, staying, size, luck)
            except NoAnswer:
                if offers:
                    return
                raise
            if (asked_for & ~chosen).any():
                code = pool.versions[int(asked_for.argmax())].name
                raise NoAnswer(
                    f"{code} cannot be a pilot item here: it has history, or is not eligible."
                )
            offered |= chosen
            yield np.flatnonzero(chosen)

    def _that_count(self, most: int) -> Iterator[Ints]:
        """The target mean gives way first, then the number of new items, and only then the cell."""
        pool, needed = self.pool, self._needed()
        cell, new, target = self._same_cell(), self._as_many_new(), self._target()
        wishes = [[cell, new, *target], [cell, new], [cell]]
        wishes += [[new, *target], []] if self.assembled else []
        facility = np.nan_to_num(pool.history.facility, nan=self.wanted.target_mean)
        gaps = np.abs(facility - facility[self.leaving].mean())
        worth = worth_of(pool, self.wanted) - _COST_OF_A_GAP * gaps
        offered, offers = np.zeros(len(pool), bool), 0
        self._tx.let_go()
        for wished in [[]] if self.named else wishes:
            while offers < most and (cell in wished or not offers):
                others = Rule("another item", [Row.count(np.flatnonzero(offered), 0, 0)])
                programme = Programme(worth, [*needed, *wished, others])
                if (chosen := assembly.solve(programme, _SECONDS, gap=0).chosen) is None:
                    break
                offered |= (coming := chosen & ~self._counted)
                offers += 1
                yield np.flatnonzero(coming)
        if not offers:
            raise self._no_item([*needed, *([] if self.named else wishes[-1])])

    def _needed(self) -> list[Rule]:
        """A rule that the paper misses, as after an item was refiled, is held no tighter."""
        pool, staying = self.pool, np.flatnonzero(self._counted & ~self.leaving)
        beside = self.pilots | beside_an_enemy(pool, self.wanted, self.pilots)
        barred = self._barred | {"a pilot item here, or kept apart from one": beside}
        barred = {why: out & ~pool.among(staying) for why, out in barred.items() if why != NEW}
        content = content_rules(self._tx, pool, replace(self.wanted, new_items=0), {})
        return [
            *(self._no_tighter(rule) for rule in content),
            *(
                Rule(f"no item that is {why}", [Row.count(np.flatnonzero(out), 0, 0)])
                for why, out in barred.items()
                if out.any()
            ),
            Rule("the other items kept", [Row.count(staying, len(staying))]),
            *([included(pool, self.named)] if self.named else []),
        ]

    def _no_tighter(self, rule: Rule) -> Rule:
        sums = (float(row.weights @ self._counted[row.items]) for row in rule.rows)
        rows = zip(rule.rows, sums, strict=True)
        held = [replace(row, low=min(row.low, now), high=max(row.high, now)) for row, now in rows]
        return replace(rule, rows=held)

    def _as_now(self, name: str, groups: Sequence[Ints]) -> Rule:
        sizes = [int(self._counted[group].sum()) for group in groups]
        return Rule(name, [Row.count(g, n, n) for g, n in zip(groups, sizes, strict=True)])

    def _same_cell(self) -> Rule:
        """An item that no row of the blueprint takes has no cell to keep."""
        topic = self.out.item.topic
        rows = self.wanted.blueprint or ([BlueprintRow(topic, 0, None)] if topic else [])
        row_names = [row.name for row in rows if row.takes(self.out.item)]
        groups = [members(self.pool, row) for row in rows if row_names]
        return self._as_now(f"an item of {', '.join(row_names) or 'the same kind'}", groups)

    def _as_many_new(self) -> Rule:
        return self._as_now("as many new items", [np.flatnonzero(self.pool.is_new)])

    def _target(self) -> list[Rule]:
        """An exam that was made by hand never promised that its two means would agree."""
        pooled, item_by_item = target_rules(self.pool, self.wanted)
        return [pooled, item_by_item] if self.assembled else [item_by_item]

    def keeps_the_target(self, coming: Ints) -> bool:
        after: Flags = self.pool.among(self.filled_with(coming)) & ~self.pilots
        rows = [] if self.is_of_a_pilot else [row for rule in self._target() for row in rule.rows]
        return all(
            row.low - 1e-6 <= row.weights @ after[row.items] <= row.high + 1e-6 for row in rows
        )

    def _no_item(self, rules: Sequence[Rule]) -> NoAnswer:
        again = phrase("Assemble again with {exclude}.")
        return NoAnswer(
            f"No item can replace {self.out.code}. These requirements cannot all hold:",
            [Problem(rule.name) for rule in assembly.conflict(len(self.pool), rules, _SECONDS)],
            again if self.assembled else phrase("Name the replacement with {replacement}."),
        )
