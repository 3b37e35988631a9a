"""The model's rules of an assessment: from one person's attempts to their result."""

from dataclasses import dataclass
from fractions import Fraction
from math import floor, inf

from years.marks import DEFERRED, FAIL, INCOMPLETE, PASS

DEFERRING, ORAL, PROJECT, SIGN_OFF = "Written", "Oral", "Project", "Conduct"
CONDONED = "condoned"


@dataclass(frozen=True)
class Try:
    """An attempt that is not void. One without marks has neither an outcome nor a score."""

    outcome: str | None = None
    score: Fraction | None = None
    round: int | None = None  # None for last year's
    carried: bool = False
    short_of_stations: bool = False


@dataclass(frozen=True)
class Rules:
    weights: tuple = (3, 2, 1)  # of the written papers, the oral and the project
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
    decimals: int | None = None
    condone: int = 0  # how many components
    condone_from: int = 40
    never_condoned: str | None = None

    def weight(self, name):
        return dict(zip((DEFERRING, ORAL, PROJECT), self.weights, strict=True)).get(name, 0)

    def rounded(self, score):
        if self.decimals is None:
            return score
        return Fraction(floor(score * 10**self.decimals + Fraction(1, 2)), 10**self.decimals)

    def attempt(self, name, line, occasion):
        """A sign-off scores 0 or 50 here, which nothing may use or show."""
        if not line:
            return Try(round=occasion)
        if line.marks <= line.needed:
            score = self.rounded(50 * line.marks / line.needed)
        else:
            score = self.rounded(50 + 50 * (line.marks - line.needed) / (line.out_of - line.needed))
        if line.short_of_stations:
            return Try(FAIL, score, occasion, short_of_stations=True)
        if name == ORAL and self.oral_minimum:
            return Try(PASS if score >= self.oral_minimum or line.kept else FAIL, score, occasion)
        return Try(PASS if line.outcome == FAIL and score >= 50 else line.outcome, score, occasion)

    def component(self, tries):
        """The score, the outcome, and the place of the attempt that gives the outcome."""
        scores = {}
        for place, each in enumerate(tries):
            if each.score is not None:
                is_capped = place and self.cap and not each.carried
                scores[place] = min(each.score, self.cap) if is_capped else each.score
        if not any(tries[place].round or tries[place].carried for place in scores):
            return None, INCOMPLETE, None
        first, last = min(scores), max(scores)
        if self.counts == "last":
            return scores[last], tries[last].outcome, last
        met = [place for place in scores if tries[place].outcome == PASS]
        place = max(met, key=scores.get) if met else last
        score = scores[first] if self.counts == "first" else max(scores.values())
        return score, tries[place].outcome, place

    def _is_condonable(self, name, tries):
        score, outcome, _ = self.component(tries)
        return (
            outcome == FAIL
            and name not in (SIGN_OFF, self.never_condoned)
            and score >= self.condone_from
            and any(
                each.outcome == FAIL and each.score >= self.condone_from
                for each in tries
                if not each.short_of_stations
            )
        )

    def whole(self, tries):
        """The overall score and outcome, and each component's with its number of attempts."""
        scores = {name: self.component(own)[0] for name, own in tries.items()}
        outcomes = {name: self.component(own)[1] for name, own in tries.items()}
        unmet = {name: outcome for name, outcome in outcomes.items() if outcome != PASS}
        overall, outcome = None, INCOMPLETE
        if INCOMPLETE not in unmet.values():
            total = sum(self.weight(name) * score for name, score in scores.items())
            overall = self.rounded(total / Fraction(sum(map(self.weight, tries))))
            outcome = next((each for each in (FAIL, DEFERRED) if each in unmet.values()), PASS)
            if outcome == PASS and self.oral_minimum and overall < 50:
                outcome = FAIL
            are_narrow = all(self._is_condonable(name, tries[name]) for name in unmet)
            if are_narrow and len(unmet) <= self.condone and overall >= 50:
                outcome, outcomes = PASS, outcomes | dict.fromkeys(unmet, CONDONED)
        parts = tuple(
            (None if name == SIGN_OFF else scores[name], outcomes[name], len(own))
            for name, own in tries.items()
        )
        return overall, outcome, parts

    def bar(self, name, tries):
        """The next step, if these attempts at a component leave no other this year."""
        if len(tries) >= (self.max_attempts or inf):
            return "no_attempts_left"
        this_year = [each for each in tries if each.round]
        scores = [each.score for each in this_year if each.score is not None and name != SIGN_OFF]
        score = max(scores[-1:] if self.counts == "last" else scores, default=inf)
        if len(this_year) >= (self.attempts_a_year or inf) or score < (self.no_resit_below or 0):
            return "repeat"
        return None

    def next_step(self, outcome, status, tries):
        if outcome == PASS:
            return "progress"
        if status:
            return {"withdrawn": "none", "interrupted": "return"}[status]
        if outcome == DEFERRED:
            return "follow_up"
        _, by_rules, parts = self.whole(tries)
        parts = dict(zip(tries, parts, strict=True))
        unmet = [name for name in tries if parts[name][1] in (FAIL, INCOMPLETE)]
        if by_rules == FAIL and not unmet:  # on the overall score
            unmet = [name for name in tries if name != SIGN_OFF and parts[name][0] < 50]
        bars = {self.bar(name, tries[name]) for name in unmet}
        otherwise = "resit" if outcome == FAIL else "sit"
        return next((step for step in ("no_attempts_left", "repeat") if step in bars), otherwise)
