"""What a standard-setting method is.

It first gathers its inputs from the bank. They are stored with the standard, and from then on the
pass mark follows from them alone, for the whole exam or for what a correction leaves of it.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, Protocol, TypeVar

from itembank import store
from itembank.bank.standards.first_sits import only_resat
from itembank.domain.arrays import Flags, Ints
from itembank.domain.dates import parse_period
from itembank.domain.edition import Leak
from itembank.domain.exam import Paper
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Settings, Source, SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.methods import Estimate
from itembank.results.standards import Bayesian, PanelReview
from itembank.store.transaction import Transaction

Inputs = TypeVar("Inputs")


class AwaitsMarks(NoAnswer):
    """The method can be chosen now, to take its figure when the marks come in."""


@dataclass(frozen=True)
class Context:
    """The exam that a pass mark is wanted for."""

    tx: Transaction
    paper: Paper
    settings: Settings
    own: Sequence[Sitting]  # the exam's sittings, or one cohort's if the standard is for it alone
    marked: MarkedSitting | None = None  # the first sit to use, if one has been chosen
    replaying: bool = False  # use only what was known before that sitting

    @cached_property
    def history(self) -> HistoryRule:
        since, cohorts = self.settings.since, self.settings.cohorts
        exam = store.exams.get(self.tx, self.paper.exam)
        return replace(
            HistoryRule.for_standard(exam.id, exam.series, self.own),
            strictly_before=self.replaying,
            since=parse_period(since) if since else None,
            cohorts=frozenset(store.cohorts.get(self.tx, name).id for name in cohorts),
        )

    @cached_property
    def cohort_ids(self) -> set[int]:
        """Return the cohorts that the standard is known to be for."""
        if self.settings.for_cohort:
            return {store.cohorts.get(self.tx, self.settings.for_cohort).id}
        return {sitting.keys.cohort_id for sitting in self.own}

    @property
    def has_marks(self) -> bool:
        """Whether any of those whom the standard is for have sat the exam."""
        return any(sitting.keys.cohort_id in self.cohort_ids for sitting in self.own)

    @cached_property
    def is_a_resit(self) -> bool:
        return only_resat(self.tx, self.paper, self.own)

    def basis(
        self, inputs: Inputs, sources: Sequence[Source] = (), marked: MarkedSitting | None = None
    ) -> "Basis[Inputs]":
        paper = self.paper
        return Basis(self.settings, paper.maxima, paper.counted, inputs, sources, marked)


@dataclass(frozen=True)
class Basis(Generic[Inputs]):
    """All that a pass mark is computed from."""

    settings: Settings
    maxima: Ints
    counted: Flags  # all but the pilot items
    inputs: Inputs
    sources: Sequence[Source] = ()
    marked: MarkedSitting | None = None  # the cohort's marks, if they are already in memory

    @property
    def total_ticks(self) -> int:
        return int(self.maxima[self.counted].sum())

    def with_role(self, role: SourceRole) -> list[Source]:
        return [source for source in self.sources if source.role is role]


@dataclass(frozen=True)
class Explanation:
    """Where a pass mark came from. It is worded afresh each time, and never stored."""

    sentence: str
    notes: Sequence[str] = ()
    bayesian: Bayesian | None = None


class Method(Protocol[Inputs]):
    """Subclass it to take the defaults of all but `gather`, `estimate` and `explain`."""

    # A frozen dataclass with no sentences and no names. It is stored, so it is part of the schema.
    inputs_type: type[Inputs]
    # The method's own options, and their defaults.
    defaults: Mapping[str, Any] = MappingProxyType({})
    # Whether it uses the marks by its nature, so that it is no surprise if it is set afterwards.
    needs_the_marks: bool = False
    # Whether its figure comes from one cohort's marks, so that each cohort can have its own.
    by_cohort: bool = False
    # Whether its pass mark means nothing once the items' maxima have changed.
    rests_on_items: bool = True
    # Above 1, its multiplier is a plain number and no proportion.
    highest_multiplier: float = 1

    @abstractmethod
    def gather(self, context: Context) -> Basis[Inputs]:
        """Raise `NoAnswer`, saying what the bank lacks, or `AwaitsMarks` if marks will bring it."""

    @abstractmethod
    def estimate(self, tx: Transaction, basis: Basis[Inputs], kept: Flags) -> Estimate:
        """The pass mark for the items that are kept, as a share of their marks."""

    @abstractmethod
    def explain(self, tx: Transaction, basis: Basis[Inputs]) -> Explanation: ...

    def options_for(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Its own options, where they depend on those that were given."""
        return self.defaults

    def item_pass_marks(self, inputs: Inputs) -> Sequence[float | None] | None:
        """Each item's own part of the pass mark, in marks, if the method has such a thing."""
        return None

    def review_panel(
        self, tx: Transaction, standard: StoredStandard, inputs: Inputs
    ) -> PanelReview | None:
        """Each judge's own figure, if the method has such a thing."""
        return None

    def adjusted_inputs(
        self, tx: Transaction, standard: StoredStandard, marked: MarkedSitting
    ) -> Inputs | None:
        """Its inputs again, if they come from marks that have since been adjusted for examiners."""
        return None

    def rests_on(self, inputs: Inputs) -> Sequence[int]:
        """The ids of the other exams' standards that it was carried over from."""
        return ()

    def carries_instead(self, context: Context, inputs: Inputs) -> float | None:
        """The other exams' pass mark for this context, if it is not the one that was carried."""
        return None

    def leak_in(self, inputs: Inputs) -> Leak | None:
        """Any leak that its figure allows for."""
        return None

    def with_history(self, inputs: Inputs) -> Flags | None:
        """Return which items have history, if the method knows nothing of new ones."""
        return None

    def is_provisional(self, settings: Settings) -> bool:
        """Whether its figure gives way to the equated one, once the marks show that they differ."""
        return False

    def tied_to_versions(self, inputs: Inputs) -> Flags | None:
        """The items whose inputs would not hold for a new version of them."""
        return self.with_history(inputs)
