"""One invented sitting as each exam system exports it. tests/exports/truth.csv has its marks."""

import re
import shutil
from pathlib import Path

import pytest
from office import EXPORTS, read, save

ADD = "add-cohort C --exam E --date 2026 --attempt last"
TRUTH = [[cell or "0" for cell in row[:-1]] for row in read(EXPORTS / "truth.csv")]
NEEDS = {
    "irw_long.csv": "--blank zero",
    "moodle_random_grades.csv": "--responses moodle_random_responses.csv",
}
NOT_MARKS = ("key", "truth", "examsoft", "responses")
SAMPLES = sorted(f.name for f in EXPORTS.iterdir() if not any(word in f.name for word in NOT_MARKS))


@pytest.fixture
def keyed(sqlite):
    shutil.copytree(EXPORTS, ".", dirs_exist_ok=True)
    sqlite.run("add-items key.csv")
    sqlite.run("add-exam E key.csv")
    return sqlite


def marks(office, exam="E", options=""):
    headings, *rows = office.marks(exam, options)
    return [headings, *sorted(row for row in rows if any(row[1:]))]


def edit(name, old, new, times=1):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new, times), encoding="utf-8")


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_sample_gives_the_true_marks(keyed, sample):
    keyed.run(f"{ADD} {sample} {NEEDS.get(sample, '')}")
    assert marks(keyed) == TRUTH


@pytest.mark.parametrize(
    "sample",
    [
        "moodle_grades.csv --responses moodle_responses.csv",
        "moodle_random_grades.csv --responses moodle_random_responses.csv",
        "canvas_classic.csv",
        "canvas_new_quizzes.csv",
        "blackboard_by_user.csv",
        "blackboard_by_question_and_user.csv",
        "zipgrade_web.csv",
    ],
)
def test_answers_are_kept_as_letters(keyed, sample):
    keyed.run(f"{ADD} {sample}")
    assert marks(keyed, options="--answers")[1:] == read("omr_letters.csv")[1:]


@pytest.mark.parametrize(
    "sample",
    [
        "moodle_grades.csv",
        "canvas_classic.csv",
        "blackboard_by_user.csv",
        "gradescope_scores.csv",
        "zipgrade_app.csv",
    ],
)
def test_an_export_with_maxima_creates_its_exam(sqlite, sample):
    sqlite.run(ADD, EXPORTS / sample)
    assert marks(sqlite)[1:] == TRUTH[1:]


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ("examsoft_totals_only.csv", "has totals, but no column"),
        ("moodle_responses.csv", "--responses"),
    ],
)
def test_files_without_item_marks_say_so(keyed, sample, cause):
    assert cause in keyed.refused(ADD, sample)


@pytest.mark.parametrize(
    ("sample", "how"),
    [("irw_long.csv", "id"), ("canvas_classic.csv", "text"), ("inspera_marks.csv", "position")],
)
def test_the_summary_says_how_columns_were_matched(keyed, sample, how):
    assert keyed.json(f"{ADD} {sample} --blank zero")["matched_by"] == {how: 6}


def test_text_finds_the_items_in_whatever_order_the_exam_has_them(keyed):
    keyed.run("reorder-exam E Q6 Q2")
    keyed.run(f"{ADD} canvas_classic.csv")
    assert marks(keyed)[2] == ["S002", "2", "1", "1", "1", "1", "0"]


def test_a_question_with_other_text_is_not_matched_by_position(keyed):
    edit("canvas_classic.csv", "Which organ makes insulin?", "Name the largest lymphoid structure")
    assert "its text is not that of item Q2" in keyed.refused(f"{ADD} canvas_classic.csv")


@pytest.mark.parametrize(
    "sample", ["moodle_grades.csv", "moodle_grades_es.csv", "canvas_classic.csv"]
)
def test_attempts_are_chosen_by_time_not_by_row_and_the_file_gives_the_date(keyed, sample):
    headings, *rows = read(sample)
    save(sample, [headings, *reversed(rows)])
    assert "S002 has 2 finished attempts" in keyed.refused(f"add-cohort C {sample} --exam E")
    for attempt, total in (("first", 33), ("last", 37), ("best", 37)):
        found = keyed.json(f"add-cohort C {sample} --exam E --attempt {attempt} --dry-run")
        assert (found["mean_score"], found["date"]) == (total / 64, "2026-03-02")


@pytest.mark.parametrize("sample", ["moodle_grades.csv", "gradescope_scores.csv"])
def test_moved_columns_and_an_added_total_row_change_nothing(keyed, sample):
    rows = [[*row[:-6], row[-5], row[-6], *row[-4:]] for row in read(sample)]
    save(sample, [*rows, ["Total", *[""] * (len(rows[0]) - 2), 12]])
    keyed.run(ADD, sample)
    assert marks(keyed) == TRUTH


def test_unfinished_attempts_are_listed(keyed):
    found = keyed.json(f"{ADD} moodle_grades.csv")
    assert found["unfinished"] == ["S005 (row 11, In progress)", "S009 (row 12, Never submitted)"]


@pytest.mark.parametrize(
    ("prefix", "stored"), [("moodle", "completed"), ("moodle_random", "replaced")]
)
def test_responses_can_be_attached_later(keyed, prefix, stored):
    keyed.run(f"{ADD} {prefix}_grades.csv")
    assert "--responses" in keyed.refused("adjust --exam E --item Q1 --key A --reason x")
    assert (
        keyed.json(f"{ADD} {prefix}_grades.csv --responses {prefix}_responses.csv")["stored"]
        == stored
    )
    assert marks(keyed) == TRUTH
    assert keyed.json("adjust --exam E --item Q1 --key A --reason x")["marks_changed"] == 7


@pytest.mark.parametrize(
    ("sample", "old", "new", "cause"),
    [
        (
            "moodle_grades.csv",
            "8.00,1.00,",
            "8.00,Requires grading,",
            "row 3, column Q. 1 /1.00: this answer has not been marked",
        ),
        ("moodle_grades.csv", "8.00,1.00,", "8.00,0.00,", "row 3: the marks add up to 7"),
        ("moodle_grades.csv", "Q. 1 /1.00", "Q. 1 /2.00", "it is out of 2, but item Q1 is worth 1"),
        ("moodle_grades.csv", "Given003,S003", "Given003,", "--id-column"),
        ("gradescope_scores.csv", "0,1,1.0,1.0", "0,1,,1.0", "not been marked"),
        ("inspera_marks.csv", "marker1,3.0,0.0", "null,null,null", "not been marked"),
        ("blackboard_by_question_and_user.csv", 'stirrup",3,,3', 'stirrup",3,,', "not been marked"),
        ("zipgrade_web.csv", "10:30,A,B,B", "10:30,B,B,B", "--key-version"),
        ("zipgrade_web.csv", "10:30,A,B,B", "10:30,A,B,C", "the file's key is C"),
    ],
)
def test_an_export_that_would_mislead_is_refused(keyed, sample, old, new, cause):
    edit(sample, old, new)
    assert cause in keyed.refused(ADD, sample)


def rescaled(office, first_mark):
    """150 one-mark questions, graded out of 10."""
    office.exam("E", [1] * 150)
    lead = [
        "Last name",
        "First name",
        "ID number",
        "State",
        "Started",
        "Completed",
        "Time",
        "Grade/10.00",
    ]
    when = "2 March 2026 9:02 AM"
    rows = [[*lead, *(f"Q. {n} /0.07" for n in range(1, 151))]]
    save(
        "m.csv",
        [
            *rows,
            ["F", "G", "S1", "Finished", when, when, "1 min", "9.97", first_mark, *["0.07"] * 149],
        ],
    )


def test_a_rescaled_half_mark_is_snapped(sqlite):
    rescaled(sqlite, "0.03")
    assert sqlite.json(ADD, "m.csv")["mean_score"] == pytest.approx(149.5 / 150)


def test_a_rescaled_third_or_quarter_is_refused(sqlite):
    rescaled(sqlite, "0.02")
    assert "could be several marks" in sqlite.refused(ADD, "m.csv")


@pytest.mark.parametrize(
    ("sample", "old", "new"),
    [
        ("moodle_grades.csv", r"Q\. (\d)", r"第\1题"),
        ("moodle_grades.csv", r"(\d):(\d\d) AM", r"\1.\2"),
        ("moodle_grades.csv", "First name", "Department ID"),
        ("blackboard_by_question_and_user.csv", "Which organ makes insulin.", ""),
    ],
)
def test_variations_of_an_export_give_the_same_marks(keyed, sample, old, new):
    Path(sample).write_text(re.sub(old, new, Path(sample).read_text("utf-8")), "utf-8")
    keyed.run(ADD, sample, "--attempt", "best")
    assert marks(keyed) == TRUTH
