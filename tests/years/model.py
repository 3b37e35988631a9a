"""What the manual says the results are, in exact fractions. It imports nothing from itembank.

The school is small, and every item has one mark, so that the Rasch check takes the items as
equally hard and can be worked out here. A round is (component, occasion), and a sitting is
(exam, occasion).
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from math import floor, inf, log, sqrt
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
    follows: bool = False
    carry_passes: bool = False
    counts: str = "best"
    max_attempts: int | None = None
    attempts_a_year: int | None = None
    no_resit_below: int | None = None


@dataclass(frozen=True)
class Try:
    """An attempt that is not void. One without marks has neither an outcome nor a score."""

    outcome: str | None = None
    score: Fraction | None = None
    round: int | None = None  # None for last year's
    carried: bool = False


@dataclass(frozen=True)
class Past:
    """One person at one component, as last year's latest edition has them."""

    tries: tuple = ()
    void: int = 0  # how many further attempts were void
    met: tuple | None = None  # the place of the attempt that met it, and the component's score


@dataclass(frozen=True)
class Award:
    outcome: str
    overall: Fraction | None
    grade: str | None
    rank: int | None
    components: tuple  # the score, the outcome and the number of attempts of each
    next_step: str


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
    persons: dict = field(default_factory=dict)  # by exam number
    listed: set = field(default_factory=set)
    sat_others: set = field(default_factory=set)  # a paper that has left the rules
    statuses: dict = field(default_factory=dict)  # of those who are not active
    last_year: dict = field(default_factory=dict)  # the `pasts` of the school a year ago
    # What has been published.
    pasts: dict = field(default_factory=dict)  # by exam number and component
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
        self.sat_others = {
            w for p, each in self.sittings.items() if p[0] == exam for w in each.marks
        }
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

    def past(self, component, who):
        return (
            self.last_year.get((self.persons[who], component), Past())
            if self.rules.follows
            else Past()
        )

    def attempts(self, component, who, lines=None):
        """Each of this year's rounds at which they have used an attempt, with any line."""
        is_carried = self.rules.carry_passes and self.past(component, who).met
        must_come, used = who not in self.statuses and not is_carried, []
        rounds, came = self.rounds(component), False
        for round in rounds:
            sittings = [self.sittings[paper] for paper in self.papers(round)]
            line = (lines[round] if lines else self.final_lines(round)).get(who)
            set_aside = any(sitting.standing(who=who) for sitting in sittings)
            entered = not set_aside and any(who in sitting.marks for sitting in sittings)
            came |= entered
            if line or set_aside or (must_come and (entered or round[1] == 1)):
                used.append((round, line))
        if must_come and came and (component, 1) not in rounds:
            used.insert(0, ((component, 1), None))
        return used

    def _tries(self, name, who, lines):
        past, tries = self.past(name, who), []
        for place, earlier in enumerate(past.tries):
            if self.rules.carry_passes and past.met and past.met[0] == place:
                tries.append(Try(PASS, past.met[1], carried=True))
            elif self.rules.carry_passes and not past.met and earlier.outcome == FAIL:
                tries.append(Try(FAIL, earlier.score))
            else:
                tries.append(Try())
        minimum = self.rules.oral_minimum if name != DEFERRING else None
        for round, line in self.attempts(name, who, lines):
            if round not in self.rulings.get(who, []):
                met = line and minimum and (PASS if scaled(line) >= minimum or line.kept else FAIL)
                tries.append(Try(line and (met or line.outcome), line and scaled(line), round[1]))
        return tries

    def _component(self, tries):
        """The score, the outcome, and the place of the attempt that gives the outcome."""
        cap, scores = self.rules.cap, {}
        for place, each in enumerate(tries):
            if each.score is not None:
                is_capped = place and cap and not each.carried
                scores[place] = min(each.score, cap) if is_capped else each.score
        if not any(tries[place].round or tries[place].carried for place in scores):
            return None, INCOMPLETE, None
        first, last = min(scores), max(scores)
        if self.rules.counts == "last":
            return scores[last], tries[last].outcome, last
        met = [place for place in scores if tries[place].outcome == PASS]
        place = max(met, key=scores.get) if met else last
        score = scores[first] if self.rules.counts == "first" else max(scores.values())
        return score, tries[place].outcome, place

    def _whole(self, tries):
        parts = tuple((*self._component(own)[:2], len(own)) for own in tries.values())
        scores, outcomes, _ = zip(*parts, strict=True)
        if INCOMPLETE in outcomes:
            return None, INCOMPLETE, parts
        weights = self.rules.weights
        overall = sum(w * s for w, s in zip(weights, scores, strict=True)) / Fraction(sum(weights))
        outcome = next((each for each in (FAIL, DEFERRED) if each in outcomes), PASS)
        if outcome == PASS and self.rules.oral_minimum and overall < 50:
            outcome = FAIL
        return overall, outcome, parts

    def _next_step(self, who, outcome, tries):
        rules, (_, by_rules, parts) = self.rules, self._whole(tries)
        if outcome == PASS:
            return "progress"
        if who in self.statuses:
            return {"withdrawn": "none", "interrupted": "return"}[self.statuses[who]]
        if outcome == DEFERRED:
            return "follow_up"
        pairs = list(zip(tries.values(), parts, strict=True))
        unmet = [own for own, part in pairs if part[1] in (FAIL, INCOMPLETE)]
        if by_rules == FAIL and not unmet:  # on the overall score
            unmet = [own for own, part in pairs if part[0] < 50]
        if any(len(own) >= (rules.max_attempts or inf) for own in unmet):
            return "no_attempts_left"
        for this_year in ([each for each in own if each.round] for own in unmet):
            scores = [each.score for each in this_year if each.score is not None]
            score = max(scores[-1:] if rules.counts == "last" else scores, default=inf)
            if len(this_year) >= (rules.attempts_a_year or inf) or score < (
                rules.no_resit_below or 0
            ):
                return "repeat"
        return "resit" if outcome == FAIL else "sit"

    def entered(self, rounds=None):
        papers = self.sittings if rounds is None else [p for r in rounds for p in self.papers(r)]
        return {who for paper in papers for who in self.sittings[paper].marks}

    def _everyones_tries(self):
        lines = {round: self.final_lines(round) for round in self.rounds()}
        people = self.listed | self.entered(self.rounds())
        return {who: {c: self._tries(c, who, lines) for c in self.components} for who in people}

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

    def _boundary(self, first_round, size):
        if self.boundary:
            boundary, (rules, before) = self.boundary
            now = self._footing()[1]
            if (rules, set(before)) == (self.rules, set(now)) and all(
                now[r][0] == wholes or now[r][1] >= scores for r, (wholes, scores) in before.items()
            ):
                return boundary
        places = min(floor(self.rules.top_share * size), len(first_round))
        return sorted(first_round)[-places] if places else None

    def awards(self):
        return self._awards()[0]

    def _awards(self):
        tries = self._everyones_tries()
        firsts = {who: {c: own[:1] for c, own in tries[who].items()} for who in tries}
        at_first = {who: self._whole(firsts[who]) for who in tries}
        began = {who: [each.round for own in firsts[who].values() for each in own] for who in tries}
        whole = (who for who in tries if at_first[who][0] is not None)
        first_round = [at_first[who][0] for who in whole if set(began[who]) == {1}]
        marked = {name: self.final_lines((name, 1)) for name, n in self.rounds() if n == 1}
        size = sum(
            all(who in marked.get(c, ()) or any(t.carried for t in own[c]) for c in own)
            for who, own in tries.items()
        )
        boundary, awards = self._boundary(first_round, size), {}
        for who in tries:
            overall, outcome, parts = self._whole(tries[who])
            first, first_outcome, _ = at_first[who]
            if outcome != PASS and who in self.statuses:
                outcome = INCOMPLETE
            outcome, grade = self.ruled(who) or outcome, "Pass"
            if first_outcome == PASS and min(first, overall) >= self.rules.merit:
                grade = "Merit"
            if first_outcome == PASS and boundary is not None and min(first, overall) >= boundary:
                grade = "Distinction"
            is_kept = who in self.kept.get(None, ()) and overall is not None
            if outcome != PASS and is_kept and not self.ruled(who):
                outcome, grade = PASS, "Pass"
            is_ranked = first is not None and all(began[who])
            rank = 1 + sum(score > first for score in first_round) if is_ranked else None
            step = self._next_step(who, outcome, tries[who])
            awards[who] = Award(
                outcome, overall, grade if outcome == PASS else None, rank, parts, step
            )
        return awards, boundary

    def _pasts(self):
        for who, by_component in self._everyones_tries().items():
            for name, tries in by_component.items():
                score, outcome, place = self._component(tries)
                void = len(self.attempts(name, who)) - len(tries)
                yield (
                    (who, name),
                    Past(tuple(tries), void, (place, score) if outcome == PASS else None),
                )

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
        self.boundary, self.pasts = (boundary, self._footing()), dict(self._pasts())


def _passes(lines):
    return {who for who, line in lines.items() if line.outcome == PASS}


def _to_keep(lost, keepable, passes):
    if not lost or passes == "revoke":
        return set()
    if passes == "keep" and lost <= keepable:
        return lost
    raise PassesAtStake
