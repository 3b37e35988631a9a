"""Digests of what nothing else can be checked against: items' keys and text, and the responses.

They show an edit made by another tool. They are no defence against someone who remakes them.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from itembank.domain.item import Item, ItemVersion
from itembank.domain.responses import Responses

UNANSWERED = -(2**62)
_NOT_PRESENTED = UNANSWERED - 1


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def version_seal(item: Item) -> str:
    rule = [item.max_ticks, item.step_ticks, item.key, item.marking, item.penalty_ticks, item.kind]
    more = [item.lead_in, item.explanation, item.weights]
    facts = [*rule, item.stem, item.options, item.html, *(more if any(more) else [])]
    return _digest(json.dumps(facts).encode())


def item_seal(version: ItemVersion) -> str:
    """Return a digest of all that an edit can change. The version must come with its pictures."""
    item = version.item
    pictures = {name: _digest(data) for name, data in item.images.items()}
    filed = [item.topic, sorted(item.tags), dict(item.fields)]
    facts = [version.id, version.status, version_seal(item), pictures, *filed]
    return _digest(json.dumps(facts, sort_keys=True).encode())


def wording_seal(columns: Mapping[str, object]) -> str:
    return _digest(json.dumps(columns, sort_keys=True).encode())


def script_seals(responses: Responses) -> list[str]:
    """One for each candidate."""
    seals = []
    texts = np.array(responses.answers.texts if responses.answers else [], object)
    behind = defaultdict(list)
    for mark in responses.examiner_marks:
        behind[mark.candidate].append(repr((mark.column, mark.ticks, mark.agreed, mark.grade)))
    ticks = np.where(responses.answered, responses.ticks, UNANSWERED).astype("<i8", copy=False)
    ticks[~responses.presented] = _NOT_PRESENTED
    for row, presented in enumerate(responses.presented):
        marks = ticks[row].tobytes()
        answers = ""
        if responses.answers:
            answers = "\t".join(texts[responses.answers.codes[row] * presented].tolist())
        text = answers.rstrip("\t") + "".join(sorted(behind.get(responses.candidates[row], ())))
        seals.append(_digest(marks + text.encode()))
    return seals
