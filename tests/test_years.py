"""The bank gives the reference model's results, whatever an office does in whatever order."""

import os
import random

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test
from years.classes import COHORTS, Classes
from years.courses import Courses
from years.machine import Course

from itembank import Bank

HISTORIES = int(os.environ.get("ITEMBANK_TEST_YEARS", "3"))


def test_random_years():
    brief = settings(
        max_examples=HISTORIES,
        stateful_step_count=25,
        derandomize="ITEMBANK_TEST_YEARS" not in os.environ,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(Course, settings=brief)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_standards_that_need_a_whole_class(tmp_path, seed):
    classes = Classes(Bank.create(tmp_path / "bank.db", actor="officer"), random.Random(seed))
    for cohort in COHORTS:
        classes.results_are_the_models(cohort)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_stations_that_two_courses_share(tmp_path, seed):
    courses = Courses(Bank.create(tmp_path / "bank.db", actor="officer"), random.Random(seed))
    for _ in range(4):
        courses.correct()
    courses.results_are_the_models()
