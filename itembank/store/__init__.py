"""The database. Each subject has a module of queries, and nothing outside this package has any."""

from itembank.store import (
    assessments,
    cohorts,
    corrections,
    counts,
    editions,
    examiners,
    exams,
    items,
    log,
    ratings,
    responses,
    sittings,
    standards,
)

__all__ = [
    "assessments",
    "cohorts",
    "corrections",
    "counts",
    "editions",
    "examiners",
    "exams",
    "items",
    "log",
    "ratings",
    "responses",
    "sittings",
    "standards",
]
