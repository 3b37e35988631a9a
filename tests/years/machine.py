"""All that an exams office does in a year, in any order, to a bank and to the model at once."""

import copy
import random
import re
import tempfile
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from itembank import Bank, Correction, File, Importing, ItembankError, Sitting, StandardSettings
from years import model
from years.model import DEFERRING, FOLLOW_UP, ITEMS, PassesAtStake, Rules, School
from years.observing import COHORT, NAME, Observer, expected_awards, expected_lines

PEOPLE = ("ann", "bob", "cat", "dan", "eve", "fay")
MONTHS = {1: 6, 2: 8, 3: 12}
DAYS = {"A": 1, "B": 2, "ORAL": 3, FOLLOW_UP: 20}
PASS_MARKS = [Fraction(1, 2), Fraction(9, 20), Fraction(5, 8)]
ALL = ["all"]
# Each step has a generator of its own, since its choices depend on how the year has gone.
DICE = st.integers(0, 2**32).map(random.Random)


class Year(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.bank = Bank.create(Path(self.folder.name, "year.db"), actor="officer")
        self.seen = Observer(self.bank)
        self.serials, self.rolls, self.editions = count(), {}, {}
        self.last_checked = None

    def teardown(self):
        with self.folder:
            self.bank.verify()  # of every edition that there has been

    @initialize(dice=DICE)
    def first_sit(self, dice):
        written = dice.choice([["A"], ["A", "B"]])
        self.school = School(
            components={DEFERRING: written, "Oral": ["ORAL"]},
            pass_marks={exam: dice.choice(PASS_MARKS) for exam in [*written, "ORAL", FOLLOW_UP]},
            policy=dice.choice(["defer", "defer", "as-marked"]),
            follow_up_after=dice.choice([1, 2]),
        )
        for exam in self.school.pass_marks:
            items = "\n".join(["item,max_marks", *(f"{exam}-{n},1" for n in range(ITEMS))])
            self.bank.add_exam(exam, File("exam.csv", items.encode()))
            self._store_standard(exam)
        steps = [self._store_rules, *(lambda e=e: self._load(dice, (e, 1)) for e in written)]
        steps += [lambda: self._load(dice, ("ORAL", 1))] if dice.random() < 0.9 else []
        for step in dice.sample(steps, len(steps)):
            step()

    def _store_standard(self, exam):
        is_written = exam in self.school.components[DEFERRING]
        settings = StandardSettings(
            pass_mark=float(self.school.pass_marks[exam]),
            policy=self.school.policy if is_written else "as-marked",
        )
        self.bank.set_standard(exam, settings, replace=True, reason="agreed")

    def _store_rules(self):
        rules = self.school.rules
        lines = [
            f"resit_cap = {rules.cap}" if rules.cap else "",
            f'[[component]]\nname = "{DEFERRING}"\nexams = {self.school.components[DEFERRING]}',
            f'weight = {rules.weights[0]}\nfollow_up = "{FOLLOW_UP}"',
            f'[[component]]\nname = "Oral"\nexams = ["ORAL"]\nweight = {rules.weights[1]}',
            f"minimum = {rules.oral_minimum}" if rules.oral_minimum else "",
            f'[grades]\nDistinction = "top {rules.top_share * 100}%"\nMerit = {rules.merit}',
        ]
        self.bank.add_assessment(NAME, File("f.toml", "\n".join(lines).encode()), reason="agreed")

    def _date(self, paper):
        occasion = self.school.follow_up_after if paper[0] == FOLLOW_UP else paper[1]
        return f"2026-{MONTHS[occasion]:02}-{DAYS[paper[0]]:02}"

    def _named(self, paper, round=None):
        return Sitting(paper[0], COHORT, self._date(paper), paper[1] > 1, *filter(None, [round]))

    @property
    def named_people(self):
        return [who for who in PEOPLE if who not in self.seen.erased.values()]

    def _scripts(self, dice, people):
        """Most are near the pass mark. The first is never absent."""
        scripts = {}
        for who in people:
            total = dice.choice([1, 3, 6, 7, 8, 8, 9, 10, 10, 13, 14, 15])
            row = dice.sample([1] * total + [0] * (ITEMS - total), ITEMS)
            scripts[who] = None if scripts and dice.random() < 0.08 else row
        return scripts

    def _upload(self, paper, scripts, **options):
        rows = [["candidate", *(f"{paper[0]}-{n}" for n in range(ITEMS))]]
        rows += [[who, *map(str, row or ["ABS"] * ITEMS)] for who, row in scripts.items()]
        file = File("marks.csv", "\n".join(map(",".join, rows)).encode())
        try:
            self.bank.add_cohort(self._named(paper), file, Importing(**options))
        except ItembankError as question:
            assume("already has these results" not in str(question))  # a script repeated by chance
            choices = re.findall(r"round\D{1,2}(\d)`?( joins.*| starts)", str(question))
            if not choices:
                raise
            month = self._date(paper)[:7]
            number = next(n for n, words in choices if month in words or "starts" in words)
            self.bank.add_cohort(self._named(paper, int(number)), file, Importing(**options))

    def _load(self, dice, paper):
        """The papers of a round have the same list of candidates."""
        round = paper if paper[0] == FOLLOW_UP else self.school.round_of(paper)
        size = 5 if paper[1] == 1 else dice.randint(1, 3)
        people = self.named_people
        roll = self.rolls.setdefault(round, dice.sample(people, min(size, len(people))))
        if roll[0] in people:
            scripts = self._scripts(dice, [who for who in roll if who in people])
            self._upload(paper, scripts)
            self.school.sittings[paper] = model.Sitting(scripts, next(self.serials))

    def _due(self):
        """The papers that may come in. A resit comes in before any later one has begun."""
        school = self.school
        for name in school.components:
            begun = max((n for component, n in self.rolls if component == name), default=1)
            for occasion in (n for n in model.OCCASIONS if n <= begun + 1):
                missing = [p for p in school.papers((name, occasion)) if p not in school.sittings]
                is_open = len(missing) < len(school.components[name])
                if occasion in (1, begun, begun + 1) or is_open:
                    yield from missing

    @rule(dice=DICE)
    def load(self, dice):
        if due := list(self._due()):
            self._load(dice, dice.choice(due))

    @rule(dice=DICE)
    def resit(self, dice):
        due = list(self._due())
        rounds = sorted({self.school.round_of(paper) for paper in due})
        papers = self.school.papers(dice.choice(rounds)) if rounds else []
        for paper in dice.sample(papers, len(papers)):
            if paper in due:
                self._load(dice, paper)

    @precondition(lambda self: (FOLLOW_UP, 1) not in self.school.sittings)
    @rule(dice=DICE)
    def follow_up(self, dice):
        self._load(dice, (FOLLOW_UP, 1))

    def _a_paper(self, dice):
        return dice.choice(sorted(self.school.sittings))

    @rule(dice=DICE)
    def append(self, dice):
        paper = self._a_paper(dice)
        marks = self.school.sittings[paper].marks
        if late := [who for who in self.named_people if not marks.get(who)]:
            scripts = self._scripts(dice, [dice.choice(late)])
            refused = refusal(self._upload, paper, scripts, append=True, reason="late")
            assert not refused or "the very marks of one who was erased" in refused
            marks |= {} if refused else scripts

    @rule(dice=DICE)
    def replace(self, dice):
        paper = self._a_paper(dice)
        roll = list(self.school.sittings[paper].marks)
        if set(roll) <= set(self.named_people):
            scripts = self._scripts(dice, roll)
            self._upload(paper, scripts, replace=True, reason="scanned again")
            self.school.sittings[paper] = model.Sitting(scripts, next(self.serials))

    @rule(dice=DICE)
    def withdraw(self, dice):
        school, paper = self.school, self._a_paper(dice)
        if paper[0] == FOLLOW_UP:
            is_published = school.follow_up_was_published
        else:
            is_published = school.round_of(paper) in school.first_looks
        after = copy.deepcopy(school)
        del after.sittings[paper]
        if is_published:
            assert "published" in refusal(self.bank.withdraw, self._named(paper), reason="slip")
        elif after.rounds():
            self.bank.withdraw(self._named(paper), reason="slip")
            self.school = after

    def _guarded(self, dice, on_the_model, on_the_bank):
        """Both must ask about published passes, or neither. A preview is as the real run."""
        for passes in (None, dice.choice(["keep", "keep", "revoke"]), "revoke"):
            after = copy.deepcopy(self.school)
            answer = {f"{passes}_passes": True} if passes else {}
            try:
                on_the_model(after, passes)
            except PassesAtStake:
                assert "published pass" in refusal(on_the_bank, self.bank, **answer)
                continue
            preview = on_the_bank(self.bank.dry_run(), **answer)
            assert told(on_the_bank(self.bank, **answer)) == told(preview)
            self.school = after
            return

    def _correct(self, dice, paper, target, correction):
        """Return whether it was done. It must wait if the round has changes to publish."""
        item, who = target
        names = {"item": None if item is None else f"{paper[0]}-{item}", "candidate": who}
        what = {
            None: {"undo": True},
            "drop": {"drop": True},
            "credit": {"credit_all": True},
            "aside": {"set_aside": True},
        }.get(correction, {"marks": correction})

        def adjust(bank, **answer):
            request = Correction(**names, **what, **answer, accept=ALL)
            return bank.adjust(self._named(paper), request, reason="appeal")

        if "Publish those changes first" in refusal(adjust, self.bank.dry_run()):
            assert self.school.first_looks
            return False
        before = self.school
        self._guarded(dice, lambda s, passes: s.correct(paper, target, correction, passes), adjust)
        if who:
            self._nobody_else_moved(before, who)
        return True

    def _nobody_else_moved(self, before, who):
        now = self.seen.awards(self._draft())
        for other, (whole, components) in expected_awards(before.awards()).items():
            if other != who:
                assert (now[other][0][:2], now[other][1]) == (whole[:2], components)

    def _draft(self):
        return self.bank.results(NAME, COHORT, draft=True).candidates

    def _a_correction(self, dice, kind):
        paper = self._a_paper(dice)
        sitting = self.school.sittings[paper]
        item = dice.choice(sitting.items(None))
        if kind == "item":
            return len(sitting.items(None)) > 13 and (
                (paper, (item, None), dice.choice(["drop", "credit"]))
            )
        if not (people := [who for who in self.named_people if sitting.counts(who)]):
            return None
        who = dice.choice(people)
        if kind == "aside":
            return paper, (None, who), "aside"
        return paper, (item, who), 1 - sitting.mark(item, who)

    @rule(dice=DICE, kind=st.sampled_from(["item", "mark", "mark", "aside"]))
    def correct(self, dice, kind):
        if correction := self._a_correction(dice, kind):
            self._correct(dice, *correction)

    @rule(dice=DICE, kind=st.sampled_from(["item", "mark", "aside"]))
    def correct_and_undo(self, dice, kind):
        before, passes_kept = self.seen.awards(self._draft()), self._passes_kept()
        if (correction := self._a_correction(dice, kind)) and self._correct(dice, *correction):
            assert self._correct(dice, *correction[:2], None)
            if passes_kept == self._passes_kept():  # which is a decision, and stays
                assert self.seen.awards(self._draft()) == before

    def _passes_kept(self):
        return {(scope, who) for scope, kept in self.school.kept.items() for who in kept}

    @rule(dice=DICE)
    def undo(self, dice):
        standing = [
            (paper, target)
            for paper, sitting in sorted(self.school.sittings.items())
            for target, stack in sitting.corrections.items()
            if stack and target[1] in (None, *self.named_people)
        ]
        if standing:
            self._correct(dice, *dice.choice(standing), None)

    @rule(dice=DICE)
    def change_a_standard(self, dice):
        school = self.school
        if dice.random() < 0.25:
            school.policy = "as-marked" if school.policy == "defer" else "defer"
            for exam in school.components[DEFERRING]:
                self._store_standard(exam)
            return
        exam = dice.choice(sorted(school.pass_marks))
        school.pass_marks[exam] = dice.choice(
            [p for p in PASS_MARKS if p != school.pass_marks[exam]]
        )
        self._store_standard(exam)

    @rule(dice=DICE)
    def change_the_rules(self, dice):
        self.school.rules = Rules(
            weights=dice.choice([(3, 2), (1, 1)]),
            cap=dice.choice([50, 55, None]),
            oral_minimum=dice.choice([None, 40]),
            top_share=dice.choice([Fraction(2, 5), Fraction(1, 5)]),
        )
        self._store_rules()

    def _written_resits_are_whole(self):
        school = self.school
        begun = {round for round in self.rolls if round[0] == DEFERRING}
        return len(school.components[DEFERRING]) == 2 and begun <= set(school.rounds())

    @precondition(_written_resits_are_whole)
    @rule(dice=DICE)
    def take_a_paper_out_of_the_rules(self, dice):
        self.school.leave_out("B")
        self._store_rules()
        assert self.seen.awards(self._draft()) == expected_awards(self.school.awards())
        if self.school.first_looks:
            self.publish(dice)

    @precondition(_written_resits_are_whole)
    @rule(dice=DICE)
    def split_a_resit_and_join_it_again(self, dice):
        if resits := self.school.rounds(DEFERRING)[1:]:
            papers = [self._named(paper) for paper in self.school.papers(dice.choice(resits))]
            self.bank.set_round(papers[:1], reason="slip")
            self.bank.set_round(papers, reason="as it was")
            if self.school.first_looks:
                self.publish(dice)

    def _decide(self, who, **decision):
        preview = self.bank.dry_run().decide(NAME, COHORT, who, **decision, reason="board")
        ruled = self.bank.decide(NAME, COHORT, who, **decision, reason="board")
        assert told(ruled) == told(preview)
        assert ruled.candidate in self._draft()

    def _someone(self, dice):
        people = sorted(self.school.awards().keys() & self.named_people)
        return dice.choice(people) if people else None

    @rule(dice=DICE)
    def void(self, dice):
        who, component = self._someone(dice), dice.choice(sorted(self.school.components))
        if attempts := self.school.attempts(component, who):
            number, rulings = dice.randrange(len(attempts)), self.school.rulings.setdefault(who, [])
            decision = {"void": component, "attempt": number + 1}
            if attempts[number][0] in rulings:
                assert "already void" in refusal(self._decide, who, **decision)
            else:
                self._decide(who, **decision)
                rulings.append(attempts[number][0])

    @rule(dice=DICE)
    def overrule(self, dice):
        if who := self._someone(dice):
            rulings = self.school.rulings.setdefault(who, [])
            if rulings and dice.random() < 0.5:
                self._decide(who, undo=True)
                rulings.pop()
            else:
                now = self.school.awards()[who].outcome
                outcome = dice.choice([o for o in ("pass", "fail", "deferred") if o != now])
                self._decide(who, outcome=outcome)
                rulings.append(outcome)

    @rule(dice=DICE)
    def publish(self, dice):
        def publish(bank, **answer):
            return bank.publish_assessment(NAME, COHORT, reason="board", accept=ALL, **answer)

        self._guarded(dice, School.publish, publish)

    @rule(dice=DICE)
    def publish_a_round(self, dice):
        round = dice.choice(self.school.rounds())
        named = self._named(dice.choice(self.school.papers(round)))

        def on_the_model(school, passes):
            if passes == "revoke":
                school.kept[round] = set()
            school.publish_round(round, passes)

        self._guarded(
            dice,
            on_the_model,
            lambda bank, **answer: bank.publish(named, reason="board", accept=ALL, **answer),
        )

    @precondition(lambda self: not self.seen.erased)
    @rule(dice=DICE)
    def erase(self, dice):
        if who := self._someone(dice):
            self.bank.erase(COHORT, who, reason="asked")
            (alias,) = {each.candidate for each in self._draft()} - set(PEOPLE)
            self.seen.erased[alias] = who

    @invariant()
    def all_holds(self):
        """A step that left both the bank and the model as they were needs no second look."""
        state = Path(self.folder.name, "year.db").read_bytes(), copy.deepcopy(self.school)
        if state != self.last_checked:
            self.results_are_the_models()
            self.each_round_is_the_models_wherever_it_is_shown()
            self.no_edition_has_changed()
            self.there_is_a_way_to_publish()
            self.last_checked = state

    def results_are_the_models(self):
        school, draft = self.school, self.school.awards()
        assert self.seen.awards(self._draft()) == expected_awards(draft)
        standing = draft if school.edition is None else school.edition
        results = self.bank.results(NAME, COHORT)
        assert self.seen.awards(results.candidates) == expected_awards(standing)
        if results.edition:
            self._remember(results.edition.number, results, self._assessment_edition)
        outcomes = {who: award.outcome for who, award in standing.items()}
        for where, shown in self.seen.outcomes_elsewhere().items():
            assert shown == outcomes, where

    def each_round_is_the_models_wherever_it_is_shown(self):
        school, expected = self.school, {}
        for round in school.rounds():
            first, second = school.looks(round)
            if round in school.first_looks:
                first, second = school.first_looks[round], school.second_looks.get(round)
            named = self._named(school.papers(round)[-1])
            found = self.bank.classify(named)
            assert self.seen.lines(found.candidates) == expected_lines(first)
            assert self.seen.lines(found.followed_up) == expected_lines(second or {})
            if found.edition:
                self._remember((named, found.edition.number), found, self._round_edition)
            if first:
                assert {
                    self.seen.who(each.candidate): each.after_follow_up or each.outcome
                    for each in self.bank.feedback(named).candidates
                } == {who: line.outcome for who, line in (first | (second or {})).items()}
            for paper in school.papers(round):
                expected |= {(w, self._date(paper)): line.outcome for w, line in first.items()}
        who = self.named_people[next(self.serials) % len(self.named_people)]
        if own := {key: outcome for key, outcome in expected.items() if key[0] == who}:
            rows = self.bank.history_candidate(who).sittings
            assert own.items() <= {(who, row.date): row.outcome for row in rows}.items()

    def _assessment_edition(self, number):
        return self.bank.results(NAME, COHORT, edition=number)

    def _round_edition(self, key):
        return self.bank.classify(key[0], edition=key[1])

    def _remember(self, key, results, read):
        self.editions.setdefault(key, (read, self.seen.in_full(results.candidates)))

    def no_edition_has_changed(self):
        for key, (read, lines) in self.editions.items():
            assert self.seen.in_full(read(key).candidates) == lines

    def there_is_a_way_to_publish(self):
        bank = self.bank.dry_run()
        bank.publish_assessment(NAME, COHORT, reason="board", accept=ALL, revoke_passes=True)


def refusal(call, *args, **options):
    """The message, or nothing if it went through."""
    try:
        call(*args, **options)
    except ItembankError as error:
        return str(error)
    return ""


def told(result):
    """All that a result says, apart from when it was done and that it was only a preview."""
    times = {"edition": result.edition.number} if hasattr(result, "edition") else {}
    notes = [note for note in result.notes if "dry run" not in note]
    return replace(result, notes=notes, **times)
