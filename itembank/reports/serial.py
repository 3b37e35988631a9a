"""Results as JSON."""

import json

import msgspec

from itembank.results.common import Result


def as_json(result: Result) -> str:
    """ASCII only, so that it survives any console."""
    document = msgspec.to_builtins(result)
    # The Bayesian figures are keys of the standard itself.
    bayesian = document.pop("bayesian", None) or {}
    return json.dumps(document | bayesian, allow_nan=False)
