"""Running a QTI 2.1 item's response processing, to see what each response would score."""

import operator
from collections.abc import Callable
from contextlib import suppress
from math import prod
from typing import Any
from xml.etree.ElementTree import Element

from itembank.domain.marks import parse_decimal
from itembank.formats.items.scoring import Rule, Unreadable

_OPERATORS: dict[str, Callable[..., Any]] = {
    "and": lambda *each: all(each),
    "or": lambda *each: any(each),
    "not": operator.not_,
    "match": operator.eq,
    "equal": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "isNull": lambda value: value in (None, frozenset()),
    "member": lambda one, several: one <= several,
    "contains": lambda several, some: some <= several,
    "multiple": lambda *each: frozenset().union(*each),
    "containerSize": len,
    "sum": lambda *each: sum(each),
    "product": lambda *each: prod(each),
    "subtract": operator.sub,
    "divide": operator.truediv,
    "max": max,
    "min": min,
}


class _Finished(Exception):
    pass


def _value(text: str | None) -> float | frozenset[str]:
    """An identifier is a set of one, so that single and multiple responses compare alike."""
    number = parse_decimal(text or "")
    return frozenset([(text or "").strip()]) if number is None else float(number)


class _Run:
    def __init__(self, root: Element, declaration: Element, chosen: frozenset[str]) -> None:
        self.declaration, self.chosen = declaration, chosen
        self.correct = frozenset(
            (v.text or "").strip() for v in declaration.iterfind("correctResponse/value")
        )
        self.values: dict[str | None, Any] = {
            each.get("identifier"): _value(each.findtext("defaultValue/value") or "0")
            for each in root.findall("outcomeDeclaration")
        }
        self.values[declaration.get("identifier")] = chosen

    def mapped(self) -> float:
        if (mapping := self.declaration.find("mapping")) is None:
            raise Unreadable
        entries = {entry.get("mapKey"): entry.get("mappedValue") for entry in mapping}
        given = (entries.get(choice) or mapping.get("defaultValue", "0") for choice in self.chosen)
        total = sum(float(parse_decimal(text) or 0) for text in given)
        low, high = (parse_decimal(mapping.get(end, "")) for end in ("lowerBound", "upperBound"))
        total = total if low is None else max(total, float(low))
        return total if high is None else min(total, float(high))

    def evaluate(self, expression: Element) -> Any:
        if expression.tag == "variable":
            return self.values.get(expression.get("identifier"))
        if expression.tag == "baseValue":
            named = expression.get("baseType") == "identifier"
            return (
                frozenset([(expression.text or "").strip()]) if named else _value(expression.text)
            )
        if expression.tag == "correct":
            return self.correct
        if expression.tag == "mapResponse":
            return self.mapped()
        try:
            return _OPERATORS[expression.tag](*map(self.evaluate, expression))
        except (KeyError, TypeError, ValueError, ArithmeticError):
            raise Unreadable from None

    def follow(self, rules: list[Element]) -> None:
        for rule in rules:
            if rule.tag == "setOutcomeValue" and len(rule):
                self.values[rule.get("identifier")] = self.evaluate(rule[0])
            elif rule.tag == "responseCondition":
                self._choose(rule)
            elif rule.tag == "exitResponse":
                raise _Finished
            else:
                raise Unreadable

    def _choose(self, condition: Element) -> None:
        for branch in condition:
            if branch.tag == "responseElse":
                return self.follow(list(branch))
            if len(branch) and self.evaluate(branch[0]):
                return self.follow(list(branch)[1:])
        return None


def rule_of(root: Element, declaration: Element, maximum: float | None) -> Rule:
    """In marks. Without any processing, a mapping is meant if there is one, and else a match."""
    processing = root.find("responseProcessing")
    rules = [] if processing is None else list(processing)
    template = "" if processing is None else processing.get("template", "")

    def rule(chosen: frozenset[str]) -> float:
        run = _Run(root, declaration, chosen)
        if rules:
            with suppress(_Finished):
                run.follow(rules)
            if not isinstance(score := run.values.get("SCORE", 0.0), float):
                raise Unreadable
            return score
        if "map_response" in template or (not template and declaration.find("mapping") is not None):
            return run.mapped()
        if template and "match_correct" not in template:
            raise Unreadable
        # A single response with several right values accepts any of them.
        single = declaration.get("cardinality", "single") == "single"
        return (maximum or 1) * (chosen <= run.correct if single else chosen == run.correct)

    return rule
