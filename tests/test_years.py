"""The bank gives the reference model's results, whatever an office does in whatever order."""

import os

from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test
from years.machine import Course

HISTORIES = int(os.environ.get("ITEMBANK_TEST_YEARS", "3"))


def test_random_years():
    brief = settings(
        max_examples=HISTORIES,
        stateful_step_count=25,
        derandomize="ITEMBANK_TEST_YEARS" not in os.environ,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(Course, settings=brief)
