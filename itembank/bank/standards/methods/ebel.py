"""Ebel: judges place each item in a grid, and rate its cells. A grid holds for one exam."""

from itembank.bank.standards.methods.by_judges import ItemJudgement
from itembank.domain.rating import PanelKind

METHOD = ItemJudgement(PanelKind.EBEL, reuses_ratings=False)
