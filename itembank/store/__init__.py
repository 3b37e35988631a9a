"""The database. Each subject has a module of queries, and nothing outside this package has any."""

from itembank.store import (
    assessments,
    cohorts,
    corrections,
    counts,
    editions,
    examiners,
    exams,
    filing,
    item_search,
    items,
    log,
    ratings,
    responses,
    sittings,
    standards,
    wordings,
)

__all__ = [
    "assessments",
    "cohorts",
    "corrections",
    "counts",
    "editions",
    "examiners",
    "exams",
    "filing",
    "item_search",
    "items",
    "log",
    "ratings",
    "responses",
    "sittings",
    "standards",
    "wordings",
]
