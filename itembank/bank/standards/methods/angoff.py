"""Angoff: judges rate each item. One that the exam's panel left keeps its last ratings."""

from itembank.bank.standards.methods.by_judges import ItemJudgement
from itembank.domain.rating import PanelKind

METHOD = ItemJudgement(PanelKind.ANGOFF, reuses_ratings=True)
