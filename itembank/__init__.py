"""An item bank that sets pass marks from past cohorts and says how sure each decision is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from itembank.bank import Bank
    from itembank.bank.frames import classify_marks
    from itembank.errors import ItembankError
    from itembank.options import Assembly, Correction, Filters, Importing, Sitting, StandardSettings

__version__ = "0.1.0"
__all__ = [
    "Assembly",
    "Bank",
    "Correction",
    "Filters",
    "Importing",
    "ItembankError",
    "Sitting",
    "StandardSettings",
    "classify_marks",
]

_HOMES = {"Bank": "bank", "classify_marks": "bank.frames", "ItembankError": "errors"}


def __getattr__(name: str) -> Any:
    # On first use, so that `itembank --help` loads neither NumPy nor SQLAlchemy.
    if name not in __all__:
        raise AttributeError(f"module 'itembank' has no attribute {name!r}")
    return getattr(import_module(f"itembank.{_HOMES.get(name, 'options')}"), name)
