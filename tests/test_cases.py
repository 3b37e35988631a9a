"""Invented files that are easily misread, each in the layout of a real one, from tests/cases."""

import shutil

import pytest
from office import CASES, read, save, write

ADD = "add-cohort C --exam E --date 2026"


@pytest.fixture
def case(sqlite):
    """Gives an office with an empty bank and the files of one case."""

    def opened(name):
        shutil.copytree(CASES / name, ".", dirs_exist_ok=True)
        return sqlite

    return opened


def totals(office, exam="E"):
    return [sum(float(cell or 0) for cell in row[1:]) for row in office.marks(exam)[1:]]


def maxima(office):
    return [item["max_marks"] for item in office.json("show-exam E")["items"]]


@pytest.mark.parametrize(("file", "items"), [("essay.csv", 21), ("ethics.csv", 3)])
def test_the_last_item_is_not_taken_for_a_summary(case, file, items):
    assert len(case("last-row").json(f"add-exam E {file}")["items"]) == items


def test_a_last_station_of_several_words_counts(case):
    office = case("last-row")
    office.run("add-items stations.csv")
    office.run("add-exam E osce.csv")
    office.run("set-standard --exam E --pass-mark 55%")
    found = office.json("classify osce-marks.csv --exam E --cohort C")["candidates"]
    assert [(c["marks"], c["passed"]) for c in found[:2]] == [(25, True), (18, False)]


def test_a_column_that_names_an_item_of_the_bank_stops_the_import(case):
    office = case("last-row")
    office.run("add-items stations.csv")
    office.run("add-exam E", save("short.csv", read("osce.csv")[:-1]))
    assert "Breaking bad news: it is an item of the bank" in office.refused(ADD, "osce-marks.csv")
    found = office.json(ADD, "osce-marks.csv", "--ignore", "Breaking bad news")
    assert (found["left_out"], totals(office)) == (["Breaking bad news"], [15, 18, 19])


@pytest.mark.parametrize(("method", "third"), [("angoff", "Max"), ("hofstee", "SD")])
def test_judges_called_max_and_sd_are_judges(case, method, third):
    office = case("judge-names")
    office.run("add-exam E items.csv")
    said = office.run(f"add-ratings {method}.csv --exam E --method {method}")
    assert f"3 judges (AB, CD and {third})" in said


def test_last_years_facility_is_no_judge(case):
    office = case("excel")
    office.run("add-exam E items.csv")
    add = "add-ratings ratings-extra-col.xlsx --exam E --method angoff"
    assert "column Facility 2025: this could be a judge" in office.refused(add)
    said = office.json(add, "--ignore", "Facility 2025")
    assert "Facility" not in said["summary"]
    assert "Facility 2025" in said["notes"][0]


@pytest.mark.parametrize("heading", ["Test Form Code", "Colour"])
def test_two_versions_of_a_paper_are_never_pooled(case, heading):
    office = case("two-forms")
    office.run("add-exam E exam.csv")
    rows = read("results.csv")
    rows[0][3] = heading
    save("results.csv", rows)
    assert f"column {heading}: " in office.refused(ADD, "results.csv")
    assert "--key-version" in office.refused(ADD, "results.csv", "--ignore", heading)
    assert "disagrees with the keys" in office.refused(ADD, "results.csv", "--key-version", "B")
    office.run(ADD, "results.csv", "--key-version", "A")
    office.run(
        "add-exam F", save("b.csv", [("item", "key"), *zip(rows[0][7:], "DCBADC", strict=True)])
    )
    office.run("add-cohort C results.csv --exam F --date 2026 --key-version B")
    assert totals(office) == totals(office, "F") == [6] * 6


def test_marks_from_two_versions_are_not_pooled_either(case):
    assert "--key-version" in case("two-forms").refused(ADD, "scores.csv")


@pytest.mark.parametrize(
    ("name", "file", "worth", "expected"),
    [
        ("canvas-resaved", "marks.csv", [1, 1, 1], [2, 2, 1]),
        ("canvas-resaved", "zero.csv", [1, 1, 1], [0, 0, 0]),
        ("canvas-translated", "canvas.csv", [1, 1], [1] * 4),
        ("moodle-numbers-1a", "grades.csv", [1] * 4, [2, 3] * 3),
        ("moodle-numbers-a1", "grades.csv", [1] * 4, [2, 3] * 3),
        ("moodle-numbers-1a", "grades.csv --responses responses.csv", [1] * 4, [2, 3] * 3),
        ("moodle-numbers-a1", "grades.csv --responses responses.csv", [1] * 4, [2, 3] * 3),
        ("rexams-nops", "nops_eval.csv", [1, 1, 1], [3, 1, 2, 2]),
        ("blackboard-tabs", "results.csv", [2, 2], [3]),
        ("blackboard-tabs", "results5.csv", [2, 2], [3] * 5),
        ("numeric-key-row", "answers.csv --cells answers", [1, 1, 1], [3, 1, 1]),
        ("missing-code", "marks.csv --blank-token -99", [1, 1, 1], [2, 2, 1, 2]),
        ("auto-multiple-choice", "notes.csv", [1, 1, 1], [3, 1, 2, 2]),
        ("auto-multiple-choice", "ticked.csv", [1, 1, 1], [3, 1, 2, 2]),
        ("encodings", "ctrlz.csv", [1], [1, 0]),
        ("google-forms", "quiz.csv", [1, 1, 2], [4, 1, 3]),
        ("microsoft-forms", "quiz.csv --attempt last", [1, 1, 1], [3, 2, 2]),
    ],
)
def test_a_file_gives_its_items_and_totals(case, name, file, worth, expected):
    office = case(name)
    office.run(f"{ADD} {file}")
    assert (maxima(office), totals(office)) == (worth, expected)


@pytest.mark.parametrize(
    ("name", "file", "first"),
    [
        ("microsoft-forms", "quiz.csv --attempt last", "u0@example.org"),
        ("google-forms", "quiz.csv", "u0@example.org"),
        ("rexams-nops", "nops_eval.csv", "0100000"),
        ("auto-multiple-choice", "notes.csv", "400"),
        ("canvas-translated", "canvas.csv", "S0"),
    ],
)
def test_the_candidate_is_the_person_and_not_a_serial_number(case, name, file, first):
    office = case(name)
    office.run(f"{ADD} {file}")
    assert office.marks("E")[1][0] == first


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("canvas-unmarked", "canvas.csv", "column 502: this answer seems not to have been marked"),
        ("microsoft-forms", "quiz.csv", "Choose with --attempt"),
        ("numeric-key-row", "answers.csv", "--cells answers"),
        ("missing-code", "marks.csv", "--blank-token -99"),
        ("candidates-in-columns", "osce.csv", "Candidates must be rows"),
        ("excel", "formula0.xlsx", "never calculated"),
        ("excel", "below-limit.xlsx", "cell CQ1048576 of sheet Sheet"),
        ("encodings", "bom_stray.csv", "--encoding"),
        ("encodings", "cp1250.csv", "--encoding cp1250"),
        ("encodings", "trunc8.csv", "cut short"),
        ("encodings", "trunc16.csv", "cut short"),
    ],
)
def test_a_file_is_refused_for_its_true_cause(case, name, file, cause):
    message = case(name).refused(ADD, file)
    assert cause in message
    assert "1 problem" in message


def test_totals_of_nought_are_no_check(case):
    office = case("canvas-resaved")
    assert "agree" not in office.run(ADD, "zero.csv", "--dry-run")
    assert "The marks agree with the file's 3 totals" in office.run(ADD, "marks.csv")


def test_moodles_repeated_numbers_stay_in_slot_order(case):
    office = case("moodle-numbers-repeat")
    office.run("add-exam E exam.csv")
    office.run(ADD, "grades.csv")
    assert {tuple(row[2:4]) for row in office.marks("E")[1:]} == {("1", "0")}


@pytest.mark.parametrize(("name", "items"), [("moodle-matching", 3), ("moodle-calculated", 2)])
def test_a_question_whose_text_varies_is_one_item(case, name, items):
    assert case(name).json(f"{ADD} grades.csv --responses responses.csv")["items"] == items


@pytest.mark.parametrize("drawn", ["", "-random"])
def test_moodles_plain_text_finds_items_with_italics(case, drawn):
    office = case("moodle-italics")
    office.run("add-items items.xml")
    office.run("add-exam E exam.csv")
    found = office.json(f"{ADD} grades{drawn}.csv --responses responses{drawn}.csv")
    assert found["matched_by"] == {"text": 3}
    assert office.marks("E", "--answers")[1] == ["S100", "B", "B", "B"]


def test_moodles_marks_to_one_decimal_are_recovered(case):
    office = case("moodle-one-decimal")
    office.run("add-exam E exam.csv")
    office.run(ADD, "one.csv")
    assert totals(office)[:4] == [15, 17, 15, 21]


def test_moodles_marks_without_decimals_are_refused_where_part_marks_could_hide(sqlite):
    lead = "Surname,First name,ID number,State,Started,Completed,Time"
    row = "F,G,S1,Finished,2 March 2026 9:02 AM,2 March 2026 9:30 AM,28 mins"
    write("m.csv", f"{lead},Grade/2,Q. 1 /1,Q. 2 /1\n{row},1,1,0\n")
    assert "part marks could be hidden" in sqlite.refused(ADD, "m.csv")
    write("lost.csv", f"{lead},Grade/1,Q. 1 /0,Q. 2 /0,Q. 3 /0\n{row},1,0,0,0\n")
    assert "some are lost" in sqlite.refused(ADD, "lost.csv")
    sqlite.run("add-exam E", write("e.csv", "item,key\nbone,A\nnerve,B\n"))
    assert sqlite.json(ADD, "m.csv")["mean_score"] == 0.5


def test_options_are_read_as_excel_shows_them(case):
    office = case("excel")
    office.run("add-items items-formats.xlsx")
    office.run("export items --output out.csv")
    cells = {cell for row in read("out.csv") for cell in row}
    assert {"5%", "7.40", "1/3"} <= cells


def test_an_id_keeps_the_zeros_that_its_format_shows(case):
    office = case("excel")
    office.run("add-exam E items.csv")
    office.run(ADD, "id-format.xlsx")
    assert office.marks("E")[1] == ["00007", "1", "0", "1", "1.5"]


def test_totals_that_were_never_calculated_do_not_spoil_the_marks(case):
    assert "never calculated" in case("auto-multiple-choice").run(ADD, "marks.ods")


@pytest.mark.parametrize("file", ["formatted-XFD1", "formatted-bottom", "hidden-sheet-XFD"])
def test_empty_and_hidden_cells_far_out_count_for_nothing(case, file):
    office = case("excel")
    office.run("add-exam E items.csv")
    office.run(ADD, f"{file}.xlsx")
    assert totals(office) == [3, 2]


@pytest.mark.parametrize(
    ("file", "page"),
    [
        ("cp1250.csv --encoding cp1250", "cp1250"),
        ("cp1251.csv", "cp1251"),
        ("cp1252.csv", "cp1252"),
        ("gbk.csv", "gbk"),
        ("shift_jis.csv", "shift_jis"),
    ],
)
def test_names_survive_their_code_page(case, file, page):
    office = case("encodings")
    office.run(f"{ADD} {file}")
    lines = (CASES / "encodings" / file.split()[0]).read_text(page).splitlines()
    expected = [tuple(line.split(",")[:2]) for line in lines[1:]]
    assert office.sql("SELECT code, name FROM candidate ORDER BY id") == expected


def test_a_quotation_mark_in_a_tab_separated_file_is_text(case):
    office = case("encodings")
    office.run("add-items tsvquote.csv")
    assert office.json("show-item I1")["stem"] == '"Hello" she said'
