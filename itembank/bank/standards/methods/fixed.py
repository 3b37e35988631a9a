"""A pass mark that the board simply states."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.domain.arrays import Flags
from itembank.errors import BadOption
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class NoInputs:
    pass


class Fixed(Method[NoInputs]):
    inputs_type = NoInputs
    defaults = MappingProxyType({"pass_mark": None})
    rests_on_items = False

    def options_for(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        if "pass_mark" not in given:
            raise BadOption(phrase("The fixed method needs a pass mark, such as {pass_mark=50%}."))
        return self.defaults

    def gather(self, context: Context) -> Basis[NoInputs]:
        return context.basis(NoInputs())

    def estimate(self, tx: Transaction, basis: Basis[NoInputs], kept: Flags) -> Estimate:
        return Estimate(basis.settings.number("pass_mark"))

    def explain(self, tx: Transaction, basis: Basis[NoInputs]) -> Explanation:
        return Explanation("A fixed pass mark.")


METHOD = Fixed()
