"""Borderline group: the mean mark of those whom each station graded borderline."""

from itembank.bank.standards.methods.by_grades import Borderline
from itembank.measure.methods import borderline_group

METHOD = Borderline(borderline_group, "mean borderline mark")
