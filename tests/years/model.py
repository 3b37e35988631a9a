"""What the manual says the results are, in exact fractions. It imports nothing from itembank.

The school is small, and every item has one mark, so that the Rasch check takes the items as
equally hard and can be worked out here. A round is (component, occasion), and a sitting is
(exam, occasion).
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from math import floor, log, sqrt
from statistics import NormalDist

PASS, FAIL, DEFERRED, INCOMPLETE = "pass", "fail", "deferred", "incomplete"
FOLLOW_UP, DEFERRING, OCCASIONS = "MORE", "Written", (1, 2, 3)
ITEMS = 16
CLEAR = NormalDist().inv_cdf(0.975)


class PassesAtStake(Exception):
    """The office must say what becomes of some published passes."""


@dataclass
class Sitting:
    marks: dict  # each candidate's list of marks, or None if they were absent
    serial: int
    corrections: dict = field(default_factory=dict)  # a stack for each (item, candidate)

    def standing(self, item=None, who=None):
        stack = self.corrections.get((item, who))
        return stack[-1] if stack else None

    def items(self, correction):
        return [item for item in range(ITEMS) if self.standing(item) == correction]

    def mark(self, item, who):
        corrected = self.standing(item, who)
        return self.marks[who][item] if corrected is None else corrected

    def total(self, who):
        return sum(self.mark(item, who) for item in self.items(None)) + len(self.items("credit"))

    def counts(self, who):
        return bool(self.marks.get(who)) and not self.standing(who=who)


@dataclass(frozen=True)
class Line:
    marks: int
    needed: Fraction
    out_of: int
    by_marks: str
    kept: bool = False

    @property
    def outcome(self):
        return PASS if self.kept else self.by_marks


@dataclass(frozen=True)
class Rules:
    weights: tuple = (3, 2)
    cap: int | None = 50
    oral_minimum: int | None = None
    merit: int = 70
    top_share: Fraction = Fraction(2, 5)


@dataclass(frozen=True)
class Award:
    outcome: str
    overall: Fraction | None
    grade: str | None
    rank: int | None
    components: tuple  # the score and the outcome of each


@cache
def is_ambiguous(marks, needed, items):
    """Warm's estimate for equally hard items, tested against that of the total nearest the cut."""

    def ability(total):
        return log((total + 0.5) / (items - total + 0.5))

    cut, chance = floor(needed + Fraction(1, 2)), (marks + 0.5) / (items + 1)
    if marks in (0, items):  # the ends take the exact test, which these papers always pass
        return False
    z = max(
        abs(ability(total) - ability(cut)) * sqrt(items * share * (1 - share))
        for total in range(min(marks, cut), max(marks, cut) + 1)
        for share in [chance if total == marks else (total + 0.5) / (items + 1)]
    )
    return z <= CLEAR


def scaled(line):
    if line.marks <= line.needed:
        return 50 * line.marks / line.needed
    return 50 + 50 * (line.marks - line.needed) / (line.out_of - line.needed)


@dataclass
class School:
    components: dict  # the exams of each
    pass_marks: dict
    policy: str  # of the written papers
    rules: Rules = field(default_factory=Rules)
    sittings: dict = field(default_factory=dict)
    follow_up_after: int = 1  # the last occasion before the follow-up
    rulings: dict = field(default_factory=dict)  # a stack for each: an outcome, or a void round
    # What has been published.
    first_looks: dict = field(default_factory=dict)
    second_looks: dict = field(default_factory=dict)
    follow_up_was_published: bool = False
    followed_up_in: dict = field(default_factory=dict)
    kept: dict = field(default_factory=dict)  # by round, and under None for the assessment
    edition: dict | None = None
    boundary: tuple | None = None  # the top share's, with all that it rests on

    def papers(self, round):
        return [(exam, round[1]) for exam in self.components[round[0]]]

    def rounds(self, component=None):
        """Those that have all of their papers."""
        every = ((name, n) for name in self.components for n in OCCASIONS)
        whole = (r for r in every if all(paper in self.sittings for paper in self.papers(r)))
        return [round for round in whole if component in (None, round[0])]

    def round_of(self, paper):
        return next((name, paper[1]) for name, own in self.components.items() if paper[0] in own)

    def _lines(self, papers, people, policy):
        sittings = [self.sittings[paper] for paper in papers]
        sizes = [ITEMS - len(sitting.items("drop")) for sitting in sittings]
        needed = sum(self.pass_marks[p[0]] * size for p, size in zip(papers, sizes, strict=True))
        credit = sum(len(sitting.items("credit")) for sitting in sittings)
        lines = {}
        for who in (who for who in people if all(sitting.counts(who) for sitting in sittings)):
            marks = sum(sitting.total(who) for sitting in sittings)
            outcome = PASS if marks >= needed else FAIL
            measured = marks - credit, needed - credit, sum(sizes) - credit
            if policy != "as-marked" and is_ambiguous(*measured):
                outcome = DEFERRED
            lines[who] = Line(marks, needed, sum(sizes), outcome)
        return lines

    def _by_first_look(self, round, only=None):
        papers = self.papers(round)
        policy = self.policy if round[0] == DEFERRING else "as-marked"
        return self._lines(papers, [only] if only else self.sittings[papers[0]].marks, policy)

    def _follow_up_counts_in(self, who):
        """The round with which it was published, or else the latest before it that defers them."""
        if round := self.followed_up_in.get(who):
            line = self._by_first_look(round, who).get(who)
            return round if line and line.by_marks != PASS else None
        for round in reversed(self.rounds(DEFERRING)):
            line = self._by_first_look(round, who).get(who)
            is_waiting = line and line.by_marks == DEFERRED and who not in self.kept.get(round, ())
            if round[1] <= self.follow_up_after and is_waiting:
                return round
        return None

    def looks(self, round):
        """Each candidate's line at the first look, and at the second if there is one."""
        first, second = self._by_first_look(round), None
        follow_up = self.sittings.get((FOLLOW_UP, 1))
        scripts = [who for who, row in follow_up.marks.items() if row] if follow_up else []
        own = [who for who in scripts if self._follow_up_counts_in(who) == round]
        if own or round in self.second_looks:
            papers = [*self.papers(round), (FOLLOW_UP, 1)]
            second = self._lines(papers, own, "as-marked")
        for who in self.kept.get(round, ()):
            look = second if who in (second or ()) else first
            if (line := look.get(who)) and line.by_marks != PASS:
                look[who] = Line(line.marks, line.needed, line.out_of, line.by_marks, kept=True)
        return first, second

    def final_lines(self, round):
        first, second = self.looks(round)
        return first | (second or {})

    def publish_round(self, round, passes, *, follow_up_too=True):
        def next_edition():
            first, second = self.looks(round)
            return first, second if follow_up_too or round in self.second_looks else None

        before = self.first_looks.get(round, {}) | self.second_looks.get(round, {})
        first, second = next_edition()
        lines = first | (second or {})
        keeping = _to_keep(_passes(before) - _passes(lines), set(lines), passes)
        self.kept[round] = self.kept.get(round, set()) | keeping
        first, second = next_edition()
        self.kept[round] = {who for who, line in (first | (second or {})).items() if line.kept}
        self.first_looks[round] = first
        if second is not None:
            self.second_looks[round], self.follow_up_was_published = second, True
            self.followed_up_in |= dict.fromkeys(second, round)

    def leave_out(self, exam):
        """The rules drop a paper. Of what was published with it, only the passes still matter."""
        self.components[DEFERRING].remove(exam)
        self.sittings = {paper: each for paper, each in self.sittings.items() if paper[0] != exam}
        self.followed_up_in, self.boundary = {}, None
        for round in (each for each in self.first_looks if each[0] == DEFERRING):
            self.first_looks[round] |= self.second_looks.pop(round, {})
            self.kept[round] = set()

    def correct(self, paper, target, correction, passes):
        """None undoes. Published results that rest on the paper get a new edition at once."""
        stack = self.sittings[paper].corrections.setdefault(target, [])
        stack[:] = stack[:-1] if correction is None else [*stack, correction]
        rounds = list(self.second_looks) if paper[0] == FOLLOW_UP else [self.round_of(paper)]
        for round in sorted(set(rounds) & set(self.first_looks)):
            self.publish_round(round, passes, follow_up_too=False)

    def attempts(self, component, who, lines=None):
        """Each round at which they have used an attempt, with their line if they have one."""
        used, missed = [], [(component, 1)]
        for round in self.rounds(component):
            sittings = [self.sittings[paper] for paper in self.papers(round)]
            if any(sitting.standing(who=who) for sitting in sittings):
                missed += [round] if round not in missed else []
            elif any(who in sitting.marks for sitting in sittings):
                used += [(each, None) for each in missed if each != round]
                used.append((round, (lines[round] if lines else self.final_lines(round)).get(who)))
                missed = []
        return used

    def _component(self, name, lines):
        """The score and the outcome, from the attempts that are not void."""
        minimum = self.rules.oral_minimum if name != DEFERRING else None
        scores, outcomes = [], []
        for number, line in enumerate(lines, 1):
            if line:
                score = scaled(line)
                met = minimum and (PASS if score >= minimum or line.kept else FAIL)
                outcomes.append(met or line.outcome)
                scores.append(
                    min(score, self.rules.cap) if number > 1 and self.rules.cap else score
                )
        if not scores:
            return None, INCOMPLETE
        return max(scores), PASS if PASS in outcomes else outcomes[-1]

    def _whole(self, attempts):
        parts = [self._component(name, [a[1] for a in own]) for name, own in attempts.items()]
        scores, outcomes = zip(*parts, strict=True)
        if INCOMPLETE in outcomes:
            return None, INCOMPLETE, tuple(parts)
        weights = self.rules.weights
        overall = sum(w * s for w, s in zip(weights, scores, strict=True)) / Fraction(sum(weights))
        outcome = next((each for each in (FAIL, DEFERRED) if each in outcomes), PASS)
        if outcome == PASS and self.rules.oral_minimum and overall < 50:
            outcome = FAIL
        return overall, outcome, tuple(parts)

    def _counted(self, who, lines):
        void = self.rulings.get(who, [])
        every = {name: self.attempts(name, who, lines) for name in self.components}
        return {name: [a for a in own if a[0] not in void] for name, own in every.items()}

    def ruled(self, who):
        return next((r for r in reversed(self.rulings.get(who, [])) if isinstance(r, str)), None)

    def _footing(self):
        """What a share's boundary rests on: the rules, and each first round's papers as a whole."""
        footing = {}
        for round in (each for each in self.rounds() if each[1] == 1):
            papers = [(p, self.sittings[p]) for p in self.papers(round)]
            wholes = [
                (s.serial, self.pass_marks[p[0]], s.items("drop"), s.items("credit"))
                for p, s in papers
            ]
            lines = self._by_first_look(round).items()
            scores = {(w, Fraction(e.marks, e.out_of), e.needed / e.out_of) for w, e in lines}
            footing[round] = wholes, scores
        return self.rules, footing

    def _boundary(self, first_round):
        if self.boundary:
            boundary, (rules, before) = self.boundary
            now = self._footing()[1]
            if (rules, set(before)) == (self.rules, set(now)) and all(
                now[r][0] == wholes or now[r][1] >= scores for r, (wholes, scores) in before.items()
            ):
                return boundary
        places = floor(self.rules.top_share * len(first_round))
        return sorted(first_round)[-places] if places else None

    def awards(self):
        return self._awards()[0]

    def _awards(self):
        people = {
            who for r in self.rounds() for p in self.papers(r) for who in self.sittings[p].marks
        }
        lines = {round: self.final_lines(round) for round in self.rounds()}
        counted = {who: self._counted(who, lines) for who in people}
        firsts = {who: {c: own[:1] for c, own in counted[who].items()} for who in people}
        at_first = {who: self._whole(firsts[who]) for who in people}
        first_round = [
            at_first[who][0]
            for who in people
            if at_first[who][0] is not None and all(a[0][0][1] == 1 for a in firsts[who].values())
        ]
        boundary, awards = self._boundary(first_round), {}
        for who in people:
            overall, outcome, parts = self._whole(counted[who])
            first, first_outcome, _ = at_first[who]
            outcome, grade = self.ruled(who) or outcome, "Pass"
            if first_outcome == PASS and first >= self.rules.merit:
                grade = "Merit"
            if first_outcome == PASS and boundary is not None and first >= boundary:
                grade = "Distinction"
            if (
                outcome != PASS
                and who in self.kept.get(None, ())
                and not self.ruled(who)
                and overall is not None
            ):
                outcome, grade = PASS, "Pass"
            rank = None if first is None else 1 + sum(score > first for score in first_round)
            awards[who] = Award(outcome, overall, grade if outcome == PASS else None, rank, parts)
        return awards, boundary

    def publish(self, passes):
        for round in self.rounds():
            self.publish_round(round, passes)
        kept, self.kept[None] = self.kept.get(None, set()), set()
        by_rules = self.awards()
        self.kept[None] = set() if passes == "revoke" else kept
        lost = _passes(self.edition or {}) - _passes(self.awards())
        whole = {who for who, award in by_rules.items() if award.overall is not None}
        self.kept[None] |= _to_keep(lost, {who for who in whole if not self.ruled(who)}, passes)
        self.edition, boundary = self._awards()
        self.kept[None] = _passes(self.edition) - _passes(by_rules)
        self.boundary = boundary, self._footing()


def _passes(lines):
    return {who for who, line in lines.items() if line.outcome == PASS}


def _to_keep(lost, keepable, passes):
    if not lost or passes == "revoke":
        return set()
    if passes == "keep" and lost <= keepable:
        return lost
    raise PassesAtStake
