"""`add-cohort`: what is stored once, what is refused, and how columns find their items."""

import datetime as dt
from pathlib import Path

import numpy as np
import pytest
from office import by, difficulties, item_ids, rasch, read, save, save_marks, write

ADD = "add-cohort C m.csv --exam E --date 2025"


def test_columns_that_are_not_items_are_left_out_and_named(office):
    write(
        "m.csv",
        "Student No.,Name,Tutor,CARD-7,RESP-3,Total,%,Passed\n01,One,Dr X,1,1,2,100,1\n02,Two,Dr "
        "Y,0,1,1,50,0\n",
    )
    found = office.json(ADD)
    assert (found["items"], sorted(found["left_out"])) == (
        2,
        ["%", "Passed", "Total", "Tutor"],
    )
    assert office.marks("E") == [
        ["candidate", "CARD-7", "RESP-3"],
        ["01", "1", "1"],
        ["02", "0", "1"],
    ]


def test_every_problem_is_reported_at_once_with_its_place(office):
    office.exam("E", [1, 1, 1])
    write("m.csv", "candidate,item-a,item-b,ITEM-B\nc1,3,1,1\nc2,1,x,1\nc1,0,0,0\nc4,1,-1,0\n")
    message = office.refused(ADD)
    for part in (
        "m.csv was not imported: 6 problems",
        "row 2, column item-a: the mark 3 is above this item's maximum of 1",
        "row 3, column item-b: x is not a number",
        "row 4: candidate c1 is also in row 2",
        "row 5, column item-b: the mark -1 is below 0",
        "column ITEM-B: this item is also in column item-b",
        "item item-c of E is missing",
    ):
        assert part in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("candidate,A-2\n", "no rows"),
        ("candidate,A-2\nc1,3\n", "maximum is not known"),
        ("candidate,A-2\nc1,0.5\n", "maximum is not known"),
        ("candidate,A-2\nc1,B\n", "no key"),
        ("candidate,A-2,B-2\nc1,1,0,5\n", "no heading"),
        ("candidate,A-2,B-2,total\nc1,1,0,2\n", "add up to 1"),
        ("candidate,A-2,B-2\nc1,1,ABS\nc2,1,1\nc3,1,0\n", "ABS is not a number"),
        ("candidate,A-2,B-2,C-2\nc1,1,0,1\nc2,1", "stops in the middle"),
        ("candidate,A-2\n1.23457E+11,1\n", "spreadsheet has turned"),
        ("candidate,student id,A-2\nc1,s1,1\n", "--id-column"),
        ("candidate,A-2,B-2\nc1,1,1\n,0,1\nc3,0,0\n", "row 3: the candidate has no id"),
        ("candidate,Q1,Q2,extra\nc1,1,0,1\n", "may or may not be an item"),
        ("candidate,item,marks\nc1,A-2,1\nc1,a-2,0\n", "also in row 2"),
        ('candidate,A-2\n"c1,1\nc2,0\n', "quotation mark"),
        ("item,successes,failures\nA-2,1.5,2\n", "whole number"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(sqlite, text, cause):
    write("m.csv", text)
    assert cause in sqlite.refused(ADD)


def test_the_same_file_is_one_sitting_whichever_command_brings_it(office):
    office.classify(rasch(5, difficulties(4)))
    assert office.json("classify --exam E")["date"] == dt.date.today().isoformat()
    assert office.json("add-cohort C marks.csv --exam E --date 2025-06-01")["stored"] == "completed"
    before = office.dump()
    assert office.json("add-cohort c marks.csv --exam e")["stored"] == "unchanged"
    assert office.json("classify marks.csv --cohort C --exam E")["date"] == "2025-06-01"
    assert office.dump() == before
    assert "--resit" in office.refused("add-cohort C marks.csv --exam E --date 2025-09-01")


def test_a_different_file_is_refused_with_the_differences_or_supersedes(office):
    office.add("E", [[1, 0], [1, 1]], cohort="C")
    save_marks("m.csv", [[0, 0], [1, 1], [0, 1]])
    message = office.refused(ADD)
    assert "candidate c1, item item-a: 0 in the file, 1 in the bank" in message
    assert "candidate c3: has marks in the file only" in message
    assert "item-a" in office.refused(ADD, "--append")
    office.run(ADD, "--replace", "--reason", "rescanned")
    assert office.sql("SELECT status FROM sitting ORDER BY id") == [("superseded",), ("current",)]
    assert [item["successes"] for item in office.json("history items")["items"]] == [1, 2]


def test_append_adds_the_late_and_fills_in_the_absent(office):
    office.add("E", [[1, 0], ["", ""]], cohort="C")
    write("m.csv", "candidate,item-b,item-a\nc2,1,0\nc3,1,1\n")
    found = office.json(ADD, "--append")
    assert (found["candidates"], found["absent"]) == (3, [])
    assert office.marks("E")[1:] == [["c1", "1", "0"], ["c2", "0", "1"], ["c3", "1", "1"]]
    assert office.json(ADD, "--append")["stored"] == "unchanged"
    office.run("verify")


def test_an_id_that_lost_its_zeros_is_not_a_new_candidate(sqlite):
    write("m.csv", "candidate,A-2\n007,1\n")
    sqlite.run(ADD)
    write("m.csv", "candidate,A-2\n7,1\n")
    assert "already has 007" in sqlite.refused(ADD, "--append")


def test_the_same_marks_under_another_name_are_a_duplicate(office):
    office.add("E", rasch(8, difficulties(6)), cohort="C")
    headings, *rows = read("marks.csv")
    save("m.csv", [[row[0], *row[:0:-1]] for row in (headings, *reversed(rows))])
    assert "already has these results" in office.refused("add-cohort D m.csv --exam F --date 2026")
    assert "already has these results" in office.refused(ADD, "--resit")
    office.run("withdraw --exam E --reason misnamed")
    office.run("add-cohort D m.csv --exam F --date 2026")


def test_a_dry_run_changes_nothing_and_add_cohort_needs_a_date(office):
    before = office.dump()
    assert office.add("E", [[1, 0]], "--dry-run")["candidates"] == 1
    assert office.dump() == before
    assert "--date" in office.refused("add-cohort C marks.csv --exam E", status=2)


def test_a_date_column_dates_the_sitting_unless_it_is_ambiguous(sqlite):
    write("m.csv", "candidate,date,A-2\nc1,03/04/2026,1\n")
    assert "2026-03-04 or 2026-04-03" in sqlite.refused("add-cohort C m.csv --exam E")
    write("m.csv", "candidate,date,A-2\nc1,23/04/2026,1\n")
    assert sqlite.json("add-cohort C m.csv --exam E")["date"] == "2026-04-23"


def test_blanks_earn_nothing_unless_they_could_mean_something_else(office):
    office.exam("E", [*[1] * 11, 5])
    save_marks("m.csv", [["", *[1] * 10, ""], [1] * 12])
    assert "row 2, column item-bb: this is blank" in office.refused(ADD)
    save_marks("m.csv", [[*[""] * 5, *[1] * 7], [1] * 12])
    assert "21% of the cells are blank" in office.refused(ADD)
    save_marks("m.csv", [["", *[1] * 11], [1] * 12])
    office.run(ADD)
    assert office.marks("E", "--long")[1] == ["c1", "item-a", "0", "", "unanswered"]


def test_a_column_that_was_never_filled_in_is_not_a_zero_for_all(sqlite):
    sqlite.exam("E", [1] * 20)
    save_marks("m.csv", [["", *[1] * 19]] * 10)
    assert "column item-a: it is blank for every candidate" in sqlite.refused(ADD)


def test_rules_and_stray_nul_bytes_change_nothing(sqlite):
    write("m.csv", "candidate,A-2\n-----,---\nc1\0,1\n=====\n")
    sqlite.run(ADD)
    assert sqlite.marks("E")[1:] == [["c1", "1"]]


def test_numbered_questions_are_local_to_their_exam(office):
    write("m.csv", "candidate,Q1,Q2\nc1,1,1\nc2,1,0\n")
    office.run("add-cohort A m.csv --exam OLD --date 2024")
    write("m.csv", "candidate,Q2,Q1\nd1,0,1\n")
    office.run("add-cohort B m.csv --exam NEW --date 2025")
    assert "link-items" in office.refused("set-standard --exam NEW")
    write("m.csv", "candidate,Q1,Q2\ne1,0,1\n")
    assert "--same-paper" in office.refused("add-cohort C m.csv --exam OLD --date 2025")
    office.run("add-cohort C m.csv --exam OLD --date 2025 --same-paper")


def test_numbered_headings_are_matched_by_their_number_not_their_column(sqlite):
    sqlite.exam("E", [1, 2, 3])
    write("m.csv", "candidate,Question 3,Question 1,Question 2\nc1,3,1,2\n")
    assert sqlite.json(ADD)["matched_by"] == {"position": 3}
    assert sqlite.marks("E")[1] == ["c1", "1", "2", "3"]


def test_rows_of_maxima_and_keys_and_maxima_in_headings_are_understood(sqlite):
    sheet = "id,Q1,Q2 (4 marks)\n{},2,4\n01,2,3\n02,1,0\nMean,1.5,1.5\n"
    write("m.csv", sheet.format("Max"))
    assert "call it Max marks" in sqlite.refused(ADD)
    write("m.csv", sheet.format("Max marks"))
    sqlite.run(ADD)
    assert [item["max_marks"] for item in sqlite.json("show-exam E")["items"]] == [2, 4]
    write("m.csv", "id,Q1,Q2\nKEY,A,C\n01,A,B\n")
    sqlite.run("add-cohort C m.csv --exam F --date 2025")
    assert sqlite.marks("F")[1:] == [["01", "1", "0"]]


def test_rounded_thirds_add_up_exactly(office):
    found = office.classify([[0.33, 0.33, 0.33, 1], [0.67, 0.67, 0.67, 0]])
    assert [(c["marks"], c["passed"]) for c in found["candidates"]] == [(2, True), (2, True)]


def test_two_decimals_are_not_mistaken_for_thirds(sqlite):
    found = sqlite.classify([[0.33, 0.41], [0.67, 0.98]])
    assert [each["marks"] for each in found["candidates"]] == [0.74, 1.65]


def test_a_figure_that_may_be_a_rounded_fraction_is_refused_until_settled(sqlite):
    sqlite.exam("E", [1, 1])
    save_marks("m.csv", [[0.83, 1]])
    assert "could be exact, or 5/6 rounded" in sqlite.refused(ADD)
    assert sqlite.json(ADD, "--decimals", "rounded", "--dry-run")["mean_score"] == pytest.approx(
        11 / 12
    )
    assert sqlite.json(ADD, "--decimals", "exact")["mean_score"] == pytest.approx(0.915)


KEYS = """
    item,key,max_marks,marking,penalty,options
    single,B,1,,,4
    truth,TRUE,1,,,
    several,AC,2,all,,4
    shares,ABD,3,per-option,,5
    either,B or C,1,,,4
    negative,A,1,,0.25,4
"""


def test_answers_are_marked_by_each_rule(office):
    office.run("add-exam E", write("keys.csv", KEYS))
    write(
        "m.csv",
        """
        candidate,single,truth,several,shares,either,negative
        c1,b,T,"C, A",ABD,C,A
        c2,BC,false,A,ABC,BC,B
        c3,A,True,ACD,CE,B,
        """,
    )
    office.run(ADD)
    assert [row[1:] for row in office.marks("E")[1:]] == [
        ["1", "1", "2", "3", "1", "1"],
        ["0", "0", "0", "1", "0", "-0.25"],
        ["0", "1", "0", "0", "1", "0"],
    ]
    assert office.marks("E", "--answers")[1] == ["c1", "B", "A", "AC", "ABD", "C", "A"]
    assert by("item", office.json("history items")["items"])["negative"]["successes"] == 0.75


def test_an_answer_that_is_no_option_is_a_problem_not_a_zero(sqlite):
    sqlite.run("add-exam E", write("keys.csv", "item,key,options\nA-2,B,4\n"))
    write("m.csv", "candidate,A-2\nc1,E\nc2,*\nc3,B\n")
    assert "row 2, column A-2: the answer E is no option" in sqlite.refused(ADD)
    write("m.csv", "candidate,A-2\nc1,2\nc2,*\nc3,3\n")
    sqlite.run(ADD, "--cells", "answers", "--multiple-token", "*")
    assert [row[1] for row in sqlite.marks("E")[1:]] == ["1", "0", "0"]


def test_real_answers_give_the_real_marks_cell_for_cell(sqlite, admission):
    sqlite.run("add-exam E", admission / "items.csv")
    sqlite.run("add-cohort C --exam E --date 2016", admission / "answers.csv")
    assert sqlite.marks("E") == read(admission / "marks.csv")


@pytest.mark.parametrize("shape", ["", "--long"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_exported_marks_read_back_as_the_same_sitting(sqlite, shape, suffix):
    sqlite.exam("E", [1, 1, 1])
    write("m.csv", "candidate,item-a,item-b,item-c\n007,0.3333,,1\n=1+1,1,0.5,\n-3,,,\n")
    sqlite.run(ADD, "--blank", "not-presented")
    sqlite.run(f"export marks E --output out.{suffix} {shape}")
    again = sqlite.json(f"add-cohort C out.{suffix} --exam E --blank not-presented")
    assert (again["stored"], again["absent"]) == ("unchanged", ["-3"])


@pytest.fixture
def history(office):
    office.add("OLD", rasch(80, difficulties(60)), date=2024)
    office.run("add-exam E --like OLD")
    return rasch(40, difficulties(60), seed=1)


def test_shifted_columns_are_refused_with_where_they_start_unless_overruled(office, history):
    history[:, 30:] = np.roll(history[:, 30:], 1, axis=1)
    save_marks("m.csv", history)
    message = office.refused(ADD)
    assert "1 column too far to the right" in message
    assert any(f"(position {n})" in message.partition(" to ")[0] for n in range(28, 34))
    office.run(ADD, "--overrule", "--reason", "checked by hand")
    entry = office.json("log --exam E")["entries"][-1]
    assert (entry["action"], entry["reason"]) == ("add-cohort (overruled)", "checked by hand")


def test_another_exams_file_is_refused_but_a_weak_cohort_goes_in(office, history):
    save_marks("m.csv", rasch(40, difficulties(60, seed=5)))
    assert "no relation to history" in office.refused(ADD)
    save_marks("m.csv", rasch(40, difficulties(60), seed=1, mean=-1.5))
    assert "Checked against the history of 60 items" in office.run(ADD)


def test_answers_out_of_step_with_the_key_are_refused(office, history):
    random = np.random.default_rng(0)
    keys = random.integers(4, size=60)
    save(
        "keys.csv", [("item", "key"), *zip(item_ids(60), np.array(list("ABCD"))[keys], strict=True)]
    )
    office.run("add-items keys.csv")
    answers = np.array(list("ABCD"))[
        (keys + (1 - history) * random.integers(1, 4, history.shape)) % 4
    ]
    save_marks("m.csv", np.roll(answers, -1, axis=1))
    assert "1 column too far to the left" in office.refused(ADD)
    save_marks("m.csv", answers)
    assert office.json(ADD)["mean_score"] == pytest.approx(history.mean())


def test_a_missing_file_and_a_folder_are_named(sqlite):
    assert "no such file" in sqlite.refused(ADD)
    Path("m.csv").mkdir()
    assert "a folder" in sqlite.refused(ADD)


@pytest.mark.parametrize("row", ["s2,0,0,ABS,", "s2,0,0,0,Absent", "s2,,,0,"])
def test_a_row_of_zeros_that_says_absent_is_absent(sqlite, row):
    write("m.csv", f"candidate,Q1,Q2,Total,Status\ns1,1,0,1,\n{row}\n")
    assert sqlite.json(ADD)["absent"] == ["s2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,Q1,Q2,Status\ns1,1,0,absent\ns2,1,1,\n", "marked absent, but has marks"),
        ("id,Q1,Q2\nWeight,1,1\ns1,1,0\ns2,1,1\n", "Weight does not look like a candidate"),
        ("id,Q1,Q2\nKEY,A,B\ns1,A,B\nKEY,B,A\ns2,B,A\n", "a second key"),
        ("id,Form,Q1,Q2\ns1,A,1,0\ns2,B,0,1\n", "--key-version"),
        ("id,Q1,Q2,Total (out of 2)\ns1,1,0,2\n", "add up to 1"),
        ("id,HX /20\ns1,0.65\ns2,0.8\n", "may be percentages"),
        ("id,A1,A2,Part A\nMax marks,1,1,2\ns1,1,0,1\ns2,1,1,2\ns3,0,0,0\n", "sum of the items"),
    ],
)
def test_a_typed_sheet_that_would_mislead_is_refused(sqlite, text, cause):
    write("m.csv", text)
    assert cause in sqlite.refused(ADD)


def test_an_osce_sheet_gives_its_marks_and_its_grades(sqlite):
    rows = [(f"s{n}", 8 + n, "FBPG"[n // 3], 9, "BP"[n % 2], 17 + n) for n in range(12)]
    headings = ("Candidate", "HX", "HX Global", "Exam", "Exam global", "Total")
    save(
        "m.csv",
        [headings, ("Max possible", 20, "", 20, "", 40), *rows[:6], ("Mean", 1, "", 1), *rows[6:]],
    )
    assert "row 9: Mean could be a candidate" in sqlite.refused(ADD)
    found = sqlite.json(ADD, "--ignore", "Mean")
    assert (found["items"], found["candidates"]) == (2, 12)
    save("g.csv", [headings, *rows])
    sqlite.run("add-ratings g.csv --exam E --method borderline-group")
    assert (
        sqlite.json("set-standard --exam E --method borderline-group")["pass_mark"] == (12 + 9) / 40
    )


def test_a_numbered_questions_key_is_mended_by_its_full_name(sqlite):
    sqlite.run("add-exam E", write("k.csv", "item,key\nQ1,A\nQ2,A\n"))
    assert "E/Q2" in sqlite.json("add-items", write("k.csv", "item,key\nQ2,B\n"))["notes"][0]
    assert sqlite.json("add-items", write("k.csv", "item,key\nE/Q2,B\n"))["updated"] == ["E/Q2"]
    sqlite.run("export items --output i.csv")
    assert [(row[0], row[3]) for row in read("i.csv")[1:]] == [
        ("E/Q1", "A"),
        ("E/Q2", "B"),
        ("Q2", "B"),
    ]


@pytest.mark.parametrize("shape", ["Mark{}", "Score_{}", "Points {}", "Station {} Total"])
def test_a_numbered_series_is_items_whatever_it_is_called(sqlite, shape):
    marks = rasch(6, difficulties(20))
    headings = ["candidate", "Name", *map(shape.format, range(1, 21)), "Total"]
    save("m.csv", [headings, *([f"c{n}", "N", *row, sum(row)] for n, row in enumerate(marks))])
    assert sqlite.json(ADD)["mean_score"] == pytest.approx(marks.mean())


def test_a_total_that_no_items_add_up_to_may_be_an_item(sqlite):
    sheet = "candidate,Q1,Q2,Part A total,Q3,{}\nc1,1,1,2,0,{}\nc2,0,1,1,1,{}\nc3,0,0,0,1,0\n"
    for column in (("OSCE total", 7, 9), ("Tumour grade", 0, 1)):
        write("m.csv", sheet.format(*column))
        message = sqlite.refused(ADD)
        assert f"column {column[0]}: this may or may not be an item" in message
        assert "Part A" not in message
    write("m.csv", sheet.format("Global grade", 4, 2))
    assert sqlite.json(ADD)["mean_score"] == pytest.approx(5 / 9)


def test_stations_called_totals_are_matched_by_id(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nHistory total,20\nExam total,20\n"))
    write("m.csv", "candidate,History total,Exam total\nc1,10,20\n")
    assert sqlite.json(ADD)["mean_score"] == 0.75


def test_ignore_leaves_out_a_column_and_a_row(sqlite):
    write("m.csv", "candidate,A-2,bonus 1,B-2\nc1,1,7,0\ndummy script,1,9,1\nc2,0,8,1\n")
    assert "--ignore" in sqlite.refused("add-cohort C m.csv --exam E --date 2025")
    found = sqlite.json(
        "add-cohort C m.csv --exam E --date 2025 --ignore 'Bonus 1' --ignore 'dummy script'"
    )
    assert "bonus 1" in found["left_out"]
    assert sqlite.marks("E") == [["candidate", "A-2", "B-2"], ["c1", "1", "0"], ["c2", "0", "1"]]


@pytest.mark.parametrize(("blank", "exported"), [("zero", "0"), ("not-presented", "")])
def test_a_blank_token_is_read_as_a_blank(sqlite, blank, exported):
    write("m.csv", "candidate,A-2,B-2\nc1,1,NA\nc2,0,1\nc3,1,1\n")
    command = f"add-cohort C m.csv --exam E --date 2025 --blank {blank}"
    assert "--blank-token NA" in sqlite.refused(command)
    sqlite.run(f"{command} --blank-token na")
    assert sqlite.marks("E")[1] == ["c1", "1", exported]


def test_a_key_that_the_file_fills_in_is_not_called_changed(sqlite):
    sqlite.exam("E", [1, 1], "50%")
    write("m.csv", "candidate,item-a,item-b\nKEY,A,B\nc1,A,C\n")
    assert sqlite.json("classify m.csv --cohort C --exam E")["uncorrected"] == []


def test_one_cause_is_one_problem(sqlite):
    sqlite.exam("E", [1] * 30)
    save_marks("m.csv", [["NA"] * 29 + [1]] * 20)
    message = sqlite.refused(ADD, "--cells", "marks")
    assert "1 problem" in message
    assert "568 more" in message


def test_an_item_that_nobody_was_given_does_not_make_papers_differ(office):
    office.exam("E", [1] * 4, "60%")
    save_marks("m.csv", [[1, 1, 0, ""], [1, 0, 0, ""]])
    found = office.json("classify m.csv --exam E --cohort C --blank not-presented")
    assert (found["total_marks"], [c["passed"] for c in found["candidates"]]) == (3, [True, False])
    office.run("publish --exam E")
    office.run("verify")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2026-03-02 11:05 AM", "2026-03-02 01:05 PM"),
        ("2026-03-02 9:05:00", "2026-03-02 10:05:00"),
        ("2026-03-02 8:05:00", "2026-03-02 9:05:00"),
        ("2026/03/02 12:05:00 AM GMT+1", "2026/03/02 1:05:00 AM GMT+1"),
    ],
)
def test_the_last_attempt_is_the_later_one(sqlite, earlier, later):
    headings = ("Timestamp", "Username", "Total score", "Why?", "Why? [Score]")
    rows = [(later, "u@x.org", "1 / 1", "a", "1 / 1"), (earlier, "u@x.org", "0 / 1", "b", "0 / 1")]
    save("m.csv", [headings, *rows])
    assert sqlite.json(ADD, "--attempt", "last")["mean_score"] == 1


def test_groups_that_sat_one_paper_are_no_versions_of_it(sqlite, admission):
    headings, *rows = read(admission / "answers.csv")
    totals = [sum(map(float, row[1:])) for row in read(admission / "marks.csv")[1:]]
    ranked = [row for _, row in sorted(zip(totals, rows, strict=True))]
    sets = [["weak" if n < len(rows) / 4 else "strong", *row] for n, row in enumerate(ranked)]
    sqlite.run("add-exam E", admission / "items.csv")
    save("m.csv", [["Stream", *headings], *sets])
    assert sqlite.json(ADD)["left_out"] == ["Stream"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,Version,Q1,Q2\ns1,,1,0\ns2,B,0,1\ns3,,1,1\n", "the version is missing"),
        ("id,item,marks,max\ns1,A,3,5\ns1,B,2,4\ns1,Total,5,9\n", "sum of the items"),
        ("id,item,marks,max\ns1,HX,7,10\ns2,HX,8,20\n", "out of different marks"),
        ("id,item,marks,moderated mark\ns1,HX,1,0\n", "the marks could be in column"),
        ("id,item,marks,total\ns1,HX,1,2\ns1,EX,0,2\n", "add up to 1"),
        ("id,HX,EX,Grand total\ns1,1,0,2\n", "add up to 1"),
        ("id,HX,EX\ns1,1,0\ns2,1,1\nGroup 1 mean,1,0.5\n", "Group 1 mean could be a candidate"),
        ("id,HX /10,Global (10 marks)\ns1,5,7\ns2,6,3\n", "may or may not be an item"),
        ("id,HX,Explaining to examiner\ns1,1,7\ns2,0,3\n", "maximum is not known"),
        ("id,HX,Essay\ns1,1,7 (late)\ns2,0,8 (late)\n", "column Essay"),
        ("Timestamp,Email Address,Score,Why?\n1/2/26 9:00,a@x.org,1 / 2,1\n", "Google Forms"),
    ],
)
def test_more_sheets_that_would_mislead_are_refused(sqlite, text, cause):
    write("m.csv", text)
    assert cause in sqlite.refused(ADD)


def test_versions_are_found_in_a_long_table_and_among_true_and_false(sqlite):
    sqlite.run("add-exam E", save("k.csv", [("item", "key"), *((i, "T") for i in item_ids(8))]))
    people = [(f"c{n}", "AB"[n % 2], "TF"[n % 2]) for n in range(12)]
    wide = [(who, paper, *[answer] * 8) for who, paper, answer in people]
    long = [(who, paper, item, answer) for who, paper, answer in people for item in item_ids(8)]
    for table in (
        [("id", "Paper", *item_ids(8)), *wide],
        [("id", "Paper", "item", "answer"), *long],
    ):
        save("m.csv", table)
        assert "column Paper: groups A and B" in sqlite.refused(ADD)
        assert sqlite.json(ADD, "--key-version", "A", "--dry-run")["mean_score"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "id,HX,EX,Notes\ns1,1,0,Absent from one station\ns2,0,0,Absent (ill)\n",
        "id,HX,EX,Status\ns1,1,0,\ns2,0,0,DNA\n",
        "id,HX,EX,Present\ns1,1,0,Y\ns2,0,0,N\n",
        "id,HX,EX,Absent?\ns1,1,0,\ns2,0,0,✓\n",
        "id,item,marks,absent\ns1,HX,1,\ns2,HX,0,Y\n",
    ],
)
def test_an_absentees_zeros_are_no_marks(sqlite, text):
    write("m.csv", text)
    assert sqlite.json(ADD)["absent"] == ["s2"]


def test_ignore_does_not_take_a_row_and_a_column_at_once(sqlite):
    write("m.csv", "id,1,2,3\n2,1,0,1\n3,0,1,1\n")
    assert "both a row and a column" in sqlite.refused(ADD, "--ignore", "3")
    found = sqlite.json(ADD, "--ignore", "column 3", "--ignore", "typo")
    assert (found["candidates"], found["items"]) == (2, 2)
    assert "Nothing is called typo" in found["notes"][0]


def test_numbered_questions_that_were_reordered_are_not_matched_on_a_guess(sqlite):
    sqlite.run("add-exam W", write("e.csv", "item,key\nQ1,A\nQ2,B\nQ3,C\n"))
    sqlite.run("reorder-exam W 2")
    add = "add-cohort C --exam W --date 2026"
    doubt = "Q2 could be the question with that id, or question 2 of the paper"
    assert doubt in sqlite.refused(add, write("a.csv", "candidate,Q1,Q2,Q3\nann,B,A,C\n"))
    ratings = write("r.csv", "item,J1,J2\nQ1,40%,50%\nQ2,60%,70%\nQ3,50%,50%\n")
    assert doubt in sqlite.refused("add-ratings --exam W --method angoff", ratings)
    for headings in ("Q2,Q1,Q3", "1,2,3"):
        answers = write("a.csv", f"candidate,{headings}\nann,B,A,C\n")
        assert sqlite.json(f"{add} --dry-run", answers)["mean_score"] == 1
