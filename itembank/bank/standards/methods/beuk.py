"""Beuk: each judge gives a cut and a pass rate, and their disagreement sets the slope."""

from itembank.bank.standards.methods.by_cohort import Compromise
from itembank.domain.rating import PanelKind
from itembank.measure.methods import beuk

METHOD = Compromise(PanelKind.BEUK, beuk, takes_agreed_figures=False)
