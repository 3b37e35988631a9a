"""Hofstee: each judge bounds the cut and the fail rate, or the panel agrees the four figures."""

from itembank.bank.standards.methods.by_cohort import Compromise
from itembank.domain.rating import PanelKind
from itembank.measure.methods import hofstee

METHOD = Compromise(PanelKind.HOFSTEE, hofstee, takes_agreed_figures=True)
