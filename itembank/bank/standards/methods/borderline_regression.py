"""Borderline regression: each station's line of marks on grades, read at borderline."""

from itembank.bank.standards.methods.by_grades import Borderline
from itembank.measure.methods import borderline_regression

METHOD = Borderline(borderline_regression, "line of marks on grades, read at borderline")
