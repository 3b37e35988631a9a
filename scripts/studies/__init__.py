"""Seeded studies of the methods. `scripts/study.py` runs them; docs/evidence.md has the figures."""
