"""Running a QTI 2.1 item's response processing, to see what each response would score."""

import operator
from collections.abc import Callable
from contextlib import suppress
from math import inf, prod
from typing import Any
from xml.etree.ElementTree import Element

from itembank.domain.marks import parse_decimal
from itembank.formats.items.scoring import Rule, Unreadable

_OPERATORS: dict[str, Callable[..., Any]] = {
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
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
    "multiple": lambda *values: frozenset().union(*values),
    "containerSize": len,
    "sum": lambda *values: sum(values),
    "product": lambda *values: prod(values),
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


class _Mapping:
    def __init__(self, mapping: Element) -> None:
        default = mapping.get("defaultValue", "0")
        self.default = float(parse_decimal(default) or 0)
        self.marks = {
            entry.get("mapKey"): float(parse_decimal(entry.get("mappedValue") or default) or 0)
            for entry in mapping
        }
        low, high = (parse_decimal(mapping.get(end, "")) for end in ("lowerBound", "upperBound"))
        self.low = -inf if low is None else float(low)
        self.high = inf if high is None else float(high)

    def of(self, chosen: frozenset[str]) -> float:
        total = sum(self.marks.get(choice, self.default) for choice in chosen)
        return min(max(total, self.low), self.high)


class _Declared:
    """What an item declares, which is the same for every response."""

    def __init__(self, root: Element, declaration: Element) -> None:
        self.response = declaration.get("identifier")
        self.correct = frozenset(
            (value.text or "").strip() for value in declaration.iterfind("correctResponse/value")
        )
        self.outcomes = {
            element.get("identifier"): _value(element.findtext("defaultValue/value") or "0")
            for element in root.findall("outcomeDeclaration")
        }
        mapping = declaration.find("mapping")
        self.mapping = None if mapping is None else _Mapping(mapping)

    def mapped(self, chosen: frozenset[str]) -> float:
        if self.mapping is None:
            raise Unreadable
        return self.mapping.of(chosen)


class _Run:
    def __init__(self, declared: _Declared, chosen: frozenset[str]) -> None:
        self.declared, self.chosen = declared, chosen
        self.values = declared.outcomes | {declared.response: chosen}

    def evaluate(self, expression: Element) -> Any:
        if expression.tag == "variable":
            return self.values.get(expression.get("identifier"))
        if expression.tag == "baseValue":
            named = expression.get("baseType") == "identifier"
            return (
                frozenset([(expression.text or "").strip()]) if named else _value(expression.text)
            )
        if expression.tag == "correct":
            return self.declared.correct
        if expression.tag == "mapResponse":
            return self.declared.mapped(self.chosen)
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
    """Return how an item is marked, in marks.

    Without any processing, a mapping is meant if there is one, and else a match.
    """
    processing = root.find("responseProcessing")
    rules = [] if processing is None else list(processing)
    template = "" if processing is None else processing.get("template", "")
    declared = _Declared(root, declaration)

    def rule(chosen: frozenset[str]) -> float:
        if rules:
            run = _Run(declared, chosen)
            with suppress(_Finished):
                run.follow(rules)
            if not isinstance(score := run.values.get("SCORE", 0.0), float):
                raise Unreadable
            return score
        if "map_response" in template or (not template and declared.mapping):
            return declared.mapped(chosen)
        if template and "match_correct" not in template:
            raise Unreadable
        # A single response with several right values accepts any of them.
        single = declaration.get("cardinality", "single") == "single"
        right = chosen <= declared.correct if single else chosen == declared.correct
        return (maximum or 1) * right

    return rule
