"""Results as JSON."""

import json
from typing import Any

import msgspec
import numpy as np

from itembank.phrases import PYTHON, Phrase, Voice, worded
from itembank.results.common import Result
from itembank.results.sittings import MarksCheck


def as_json(result: Result, *, voice: Voice = PYTHON) -> str:
    """ASCII only, so that it survives any console."""

    def plain(value: Any) -> Any:
        if isinstance(value, Phrase):
            return worded(value, voice)
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"{type(value).__name__} has no JSON form")

    if isinstance(result, MarksCheck):
        document = msgspec.to_builtins(vars(result) | {"candidates": result.rows()}, enc_hook=plain)
    else:
        document = msgspec.to_builtins(result, enc_hook=plain)
    # The Bayesian figures are keys of the standard itself.
    bayesian = document.pop("bayesian", None) or {}
    return json.dumps(document | bayesian, allow_nan=False)
