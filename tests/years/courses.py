"""Two courses share a two-day OSCE, its resit and a sign-off, and each has its own paper."""

from fractions import Fraction

import pytest
from pytest import approx  # noqa: PT013

from itembank import Correction, Importing, ItembankError, Sitting, StandardSettings
from years.marks import FAIL, PASS, Line
from years.paperwork import table
from years.rules import DEFERRING, ORAL, SIGN_OFF, Rules
from years.stations import STATIONS, WORTH, Hurdles

COURSES = ("Medicine", "Dentistry")
DAYS, RESIT, TICK = ("DAY1", "DAY2"), "RESIT", "TICK"
DATES = {"DAY1": "2026-06-02", "DAY2": "2026-06-03", RESIT: "2026-08-20"}
SHARES = [Fraction(1, 2), Fraction(11, 20), Fraction(3, 5)]


def own_paper(course):
    return f"{course}-paper"


class Courses:
    """A course, its cohort and its assessment have one name. Both use the same exam numbers."""

    def __init__(self, bank, dice):
        self.bank, self.dice = bank, dice
        self.marks, self.hurdles, self.dropped, self.rules = {}, {}, {}, {}
        self.people = [f"n{number}" for number in range(10)]
        bank.add_exam(TICK, sign_off=True)
        for exam in (*DAYS, RESIT, *map(own_paper, COURSES)):
            rows = [[item, WORTH] for item in self._stations(exam)]
            bank.add_exam(exam, table([["item", "max_marks"], *rows]))
        steps = [(self._set_standards, exam) for exam in (*DAYS, *map(own_paper, COURSES))]
        for course in COURSES:
            everyone = dice.sample(self.people, len(self.people))
            steps += [
                (self._store_rules, course),
                (self._load, course, own_paper(course), everyone),
                (self._load, course, DAYS[0], everyone[:5]),
                (self._load, course, DAYS[1], everyone[5:]),
                (self._sign_off, course),
            ]
        for step, *arguments in dice.sample(steps, len(steps)):
            step(*arguments)
        for course in dice.sample(COURSES, len(COURSES)):
            self._load(course, RESIT, dice.sample(self.people, 4))
        self._set_standards(RESIT)
        for course, exam in self.hurdles:
            if exam in DATES and dice.random() < 0.4:
                self._set_a_courses_own(course, exam)

    def _stations(self, exam):
        return [f"{exam}-{station}" for station in range(STATIONS)]

    def _named(self, course, exam):
        return Sitting(exam, course, DATES.get(exam, "2026-06-01"), exam == RESIT)

    def _store_rules(self, course):
        dice = self.dice
        rules = self.rules[course] = Rules(
            cap=dice.choice([50, None]),
            oral_minimum=dice.choice([None, 45]),
            decimals=dice.choice([None, 0]),
            counts=dice.choice(["best", "last"]),
            condone=dice.choice([0, 1]),
        )
        lines = [
            f'counts = "{rules.counts}"',
            f"resit_cap = {rules.cap}" if rules.cap else "",
            "" if rules.decimals is None else f"decimals = {rules.decimals}",
            f'[[component]]\nname = "{DEFERRING}"\nexams = ["{own_paper(course)}"]\nweight = 3',
            f'[[component]]\nname = "{ORAL}"\neither = {list(DAYS)}\nweight = 2',
            f'resits = ["{RESIT}"]',
            f"minimum = {rules.oral_minimum}" if rules.oral_minimum else "",
            f'[[component]]\nname = "{SIGN_OFF}"\nexams = ["{TICK}"]\nweight = 0',
            f"[condone]\ncomponents = 1\nfrom = {rules.condone_from}" if rules.condone else "",
        ]
        self.bank.add_assessment(course, "\n".join(lines).encode())

    def _some_standard(self, exam):
        """A percentage for all the stations, or a panel's figure for each."""
        dice = self.dice
        least = dice.choice([None, 4, 5, 6]) if exam in DATES else None
        if dice.random() < 0.5:
            share = dice.choice(SHARES)
            return Hurdles.at(share, least), {"pass_mark": float(share), "min_stations": least}
        cuts = [dice.choice(SHARES) for _ in range(STATIONS)]
        rows = zip(self._stations(exam), cuts, strict=True)
        ratings = [[item, *[f"{cut * 100}%"] * 2] for item, cut in rows]
        self.bank.add_ratings(exam, "angoff", table([["item", "J1", "J2"], *ratings]))
        hurdles = Hurdles(tuple(cut * WORTH for cut in cuts), least)
        return hurdles, {"method": "angoff", "min_stations": least}

    def _set_standards(self, exam):
        hurdles, settings = self._some_standard(exam)
        self.bank.set_standard(exam, StandardSettings(**settings), reason="agreed")
        sitters = [course for course in COURSES if exam in (*DATES, own_paper(course))]
        self.hurdles |= {(course, exam): hurdles for course in sitters}

    def _set_a_courses_own(self, course, exam):
        share, least = self.dice.choice(SHARES), self.dice.choice([None, 5])
        settings = StandardSettings(pass_mark=float(share), min_stations=least, for_cohort=course)
        self.bank.set_standard(exam, settings, replace=True, reason="its own")
        self.hurdles[course, exam] = Hurdles.at(share, least)

    def _add(self, course, exam, rows):
        importing = Importing(overrule=True, reason="invented", new_candidates=True)
        self.bank.add_cohort(self._named(course, exam), table(rows), importing)

    def _load(self, course, exam, people):
        """Most are near the pass mark, some by a few very good stations."""
        choices = [[5, 5.5, 6, 6], [3, 4, 5, 9, 10], [4, 5, 5.5, 6, 7], [6, 7, 8]]
        scripts = {who: self.dice.choices(self.dice.choice(choices), k=STATIONS) for who in people}
        rows = ([who, *marks] for who, marks in scripts.items())
        self._add(course, exam, [["candidate", *self._stations(exam)], *rows])
        self.marks[course, exam] = scripts

    def _sign_off(self, course):
        ticks = {who: PASS if self.dice.random() < 0.9 else FAIL for who in self.people}
        self._add(course, TICK, [["candidate", "result"], *ticks.items()])
        self.marks[course, TICK] = ticks

    def correct(self):
        """Drop a station, or change one mark at it, in one course's sitting alone."""
        dice = self.dice
        key = dice.choice(sorted(self.hurdles))
        dropped = self.dropped.setdefault(key, set())
        station = dice.choice([each for each in range(STATIONS) if each not in dropped])
        item = self._stations(key[1])[station]
        if len(dropped) < 2 and dice.random() < 0.6:
            correction = Correction(item=item, drop=True)
            dropped.add(station)
        else:
            who, marks = dice.choice(sorted(self.marks[key].items()))
            marks[station] = 2 if marks[station] > 5 else 8
            correction = Correction(item=item, candidate=who, marks=marks[station])
        self.bank.adjust(self._named(*key), correction, reason="appeal")

    def _line(self, course, exam, who):
        key = course, exam
        return self.hurdles[key].line(self.marks[key][who], self.dropped.get(key, ()))

    def _tries(self, course, who):
        rules, tick = self.rules[course], self.marks[course, TICK][who]
        sat = [exam for exam in (*DAYS, RESIT) if who in self.marks[course, exam]]
        lines = {
            DEFERRING: [self._line(course, own_paper(course), who)],
            ORAL: [self._line(course, exam, who) for exam in sat],
            SIGN_OFF: [Line(int(tick == PASS), Fraction(1), 1, tick)],
        }
        return {
            name: [rules.attempt(name, line, n) for n, line in enumerate(own, 1)]
            for name, own in lines.items()
        }

    def results_are_the_models(self):
        for course, exam in self.hurdles:
            found = self.bank.classify(self._named(course, exam)).candidates
            lines = {who: self._line(course, exam, who) for who in self.marks[course, exam]}
            assert {each.candidate: (each.marks, each.outcome) for each in found} == {
                who: (line.marks, line.outcome) for who, line in lines.items()
            }
        for course, other in (COURSES, reversed(COURSES)):
            awards = self.bank.results(course, course).candidates
            assert sorted(each.candidate for each in awards) == self.people
            for each in awards:
                tries = self._tries(course, each.candidate)
                overall, outcome, parts = self.rules[course].whole(tries)
                assert (each.overall, each.outcome) == (approx(float(overall)), outcome)
                assert [(own.outcome, own.attempts) for own in each.components] == [
                    part[1:] for part in parts
                ]
            with pytest.raises(ItembankError):
                self.bank.results(course, other)
