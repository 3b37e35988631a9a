"""The options of `set-standard` that change a method's constants, against hand calculations."""

import pytest
from pytest import approx  # noqa: PT013


@pytest.fixture
def eleven(sqlite):
    """Totals of 10 to 20 out of 20, so that percentile p is a score of 0.5 + p / 200."""
    sqlite.add("E", [[1] * total + [0] * (20 - total) for total in range(10, 21)])
    return sqlite


@pytest.mark.parametrize(
    ("options", "pass_mark"),
    [
        ("cohen", 0.6 * 0.975),
        ("cohen --multiplier 0.7", 0.7 * 0.975),
        ("cohen --percentile 80", 0.6 * 0.9),
        ("cohen --guessing 25%", 0.25 + 0.6 * (0.975 - 0.25)),
        ("cohen --guessing 0.2 --percentile 50 --multiplier 50%", 0.2 + 0.5 * (0.75 - 0.2)),
        ("modified-cohen", 0.65 * 0.95),
        ("modified-cohen --multiplier 0.6 --percentile 100", 0.6),
    ],
)
def test_cohens_constants_can_be_changed(eleven, options, pass_mark):
    assert eleven.json(f"set-standard --exam E --method {options}")["pass_mark"] == approx(
        pass_mark
    )


def test_a_guessing_rate_is_weighted_by_marks_when_an_item_is_dropped(eleven):
    eleven.run("set-standard --exam E --method cohen --guessing 25% --percentile 100")
    found = eleven.json("adjust --exam E --item item-a --drop --reason flawed")
    assert found["pass_mark_after"] == approx(0.25 + 0.6 * (1 - 0.25))


def test_the_multiplier_scales_leppinks_median(sqlite):
    sqlite.leppink()
    found = sqlite.json("set-standard --exam NEW --multiplier 0.9")
    assert (found["pass_mark"], found["marks_to_pass"]) == (approx(0.9 * 0.585535, abs=1e-6), 53)


def test_the_multiplier_scales_the_equated_pass_mark(eleven):
    eleven.run("add-exam F --like E")
    usual, lower = (
        eleven.json(f"set-standard --exam F --method equated {options} --dry-run")["pass_mark"]
        for options in ("", "--multiplier 0.6")
    )
    assert lower == approx(usual * 0.6 / 0.8)


@pytest.mark.parametrize(
    ("options", "pass_mark", "marks_to_pass"),
    [
        ("--round up", 22 / 40, 22),  # 53.4% of 40 marks is 21.36
        ("--round down --round-to mark", 21 / 40, 21),
        ("--round nearest --round-to mark", 21 / 40, 21),
        ("--round up --round-to percent", 0.54, 22),
        ("--round down --round-to percent", 0.53, 22),
        ("--round nearest --round-to percent", 0.53, 22),
    ],
)
def test_a_pass_mark_is_rounded_to_a_mark_or_a_percent(sqlite, options, pass_mark, marks_to_pass):
    sqlite.exam("E", [1] * 40)
    found = sqlite.json(f"set-standard --exam E --pass-mark 53.4% {options}")
    assert (found["pass_mark"], found["marks_to_pass"]) == (pass_mark, marks_to_pass)


@pytest.mark.parametrize(
    "options",
    [
        "--pass-mark 50% --multiplier 0.8",
        "--percentile 90",
        "--method modified-cohen --guessing 20%",
        "--pass-mark 50% --round-to percent",
        "--method cohen --percentile 101",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(eleven, options):
    assert options.split()[-2] in eleven.refused(f"set-standard --exam E {options}", status=2)
