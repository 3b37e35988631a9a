"""A table or a package is read whole, or the user is told what was not."""

import random
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, style, table, text
from office import CASES, PICTURE, by, item_ids, save, write

ADD = "add-cohort C --exam E --date 2025"


def totals(office):
    return {row[0]: sum(float(c or 0) for c in row[1:]) for row in office.marks("E")[1:]}


def items(office):
    return office.json("list-items")["items"]


@pytest.mark.parametrize(
    ("file", "candidates", "questions"),
    [
        ("moodle-average-row-na/grades.csv", 3, 3),
        ("row-names/marks.csv", 3, 3),
        ("amc-ticked-with-code/in.csv", 20, 4),
        ("nops-german/in.csv", 24, 6),
        ("msforms-french/in.xlsx", 10, 3),
        ("forms-trimmed/f.csv", 3, 2),
        ("google-zip/Quiz.csv.zip", 12, 3),
    ],
)
def test_the_size_of_an_export(sqlite, file, candidates, questions):
    found = sqlite.json(ADD, CASES / file)
    assert (found["candidates"], found["items"]) == (candidates, questions)


def test_the_marks_of_a_trimmed_form(sqlite):
    sqlite.run(ADD, CASES / "forms-trimmed/f.csv")
    assert list(totals(sqlite).values()) == [2, 1, 0]


def test_moodle_questions_may_be_numbered_with_dots(sqlite):
    grades, responses = (
        CASES / f"moodle-dotted-numbers/dotted-{n}.csv" for n in ("grades", "responses")
    )
    assert sqlite.json(ADD, grades, "--responses", responses)["items"] == 4


@pytest.mark.parametrize(("file", "keys"), [("all4.csv", "ABCDBCAD"), ("mixed.csv", "ABCBBCAA")])
def test_a_solution_has_a_bit_for_each_option(sqlite, file, keys):
    sqlite.run(ADD, CASES / "nops-four-options" / file)
    assert "".join(item["key"] for item in sqlite.json("show-exam E")["items"]) == keys


def test_marks_are_held_to_a_scaled_mark(sqlite):
    given = (CASES / "amc-ticked-with-code/in.csv").read_text()
    assert "mean 56.2%" in sqlite.run(ADD, CASES / "amc-ticked-with-code/in.csv", "--dry-run")
    write("m.csv", given.replace('"Name 2";"0"', '"Name 2";"15"'))
    assert "row 4: the marks add up to 0, but the file's mark is 15" in sqlite.refused(ADD, "m.csv")


@pytest.mark.parametrize("heading", ["Total /20", "Scaled total", "Score", "Percent", "Grade"])
def test_a_typed_sheet_is_held_to_its_scaled_total(sqlite, heading):
    sqlite.exam("E", [5, 5])
    rows = [
        [f"c{n}", a, b, 2 * (a + b)] for n, (a, b) in enumerate([(1, 1), (2, 3), (4, 3), (5, 4)])
    ]
    save("m.csv", [["id", *item_ids(2), heading], *rows])
    sqlite.run(ADD, "m.csv", "--dry-run")
    rows[3][1] = 0
    save("m.csv", [["id", *item_ids(2), heading], *rows])
    assert "row 5: the marks add up to 4" in sqlite.refused(ADD, "m.csv")


@pytest.mark.parametrize("missing", ["NA", "#N/A", "NULL", "-"])
def test_an_id_such_as_na_is_missing(sqlite, missing):
    write("m.csv", f"id,A-2,B-2\ns1,1,0\n{missing},0,1\ns3,1,1\n")
    assert "row 3: the candidate has no id" in sqlite.refused(ADD, "m.csv")
    assert "row 2: the item has no id" in sqlite.refused(
        "add-items", write("i.csv", f"item,key\n{missing},A\n")
    )


# Double marking


def test_an_agreed_column_counts(office):
    office.run("add-exam E", CASES / "agreed-column/exam.csv")
    office.run(ADD, CASES / "agreed-column/marks.csv")
    assert totals(office) == {"a": 48, "b": 52, "c": 71}


def test_a_blank_from_one_marker_is_no_zero(sqlite):
    sqlite.run("add-exam E", CASES / "blank-second-marker/exam.csv")
    marks = CASES / "blank-second-marker/marks.csv"
    assert "one marker's mark is blank" in sqlite.refused(ADD, marks)
    sqlite.run(ADD, marks, "--blank", "zero")
    assert totals(sqlite) == {"a": 60, "b": 51.5, "c": 71}


@pytest.mark.parametrize("exam", ["add-exam E e.csv", "add-exam E --out-of 100"])
@pytest.mark.parametrize(
    "given",
    [
        "id,First marker,Second marker,Agreed\na,56,46,48\nb,44,53,\n",
        "id,Marker 1,Mark 1,Marker 2,Mark 2,Final mark\na,P,56,Q,46,48\nb,P,44,Q,53,\n",
        "id,Marker 1,Marker 2,Mark\na,56,46,48\nb,44,53,\n",
    ],
)
def test_a_column_for_each_marker_of_one_essay(sqlite, exam, given):
    write("e.csv", "item,max_marks\nESSAY,100\n")
    sqlite.run(exam)
    sqlite.run(ADD, write("m.csv", given))
    assert totals(sqlite) == {"a": 48, "b": 48.5}


@pytest.mark.parametrize(
    "given",
    [
        "id,ESSAY marker 1,ESSAY marker 2,ESSAY agreed,SAQ\na,56,46,48,3\nb,44,53,,4\n",
        "id,ESSAY 1st marker,ESSAY 2nd marker,ESSAY,SAQ\na,56,46,48,3\nb,44,53,,4\n",
        "id,item,marker 1,marker 2,agreed\na,ESSAY,56,46,48\nb,ESSAY,44,53,\n"
        "a,SAQ,3,3,\nb,SAQ,4,4,\n",
        "id,item,marks,agreed mark\na,ESSAY,56,48\nb,ESSAY,48.5,\na,SAQ,3,\nb,SAQ,4,\n",
    ],
)
def test_a_column_for_each_marker_of_a_paper(sqlite, given):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nESSAY,100\nSAQ,5\n"))
    sqlite.run(ADD, write("m.csv", given))
    assert totals(sqlite) == {"a": 51, "b": 52.5}


def test_a_column_that_is_named_like_a_mark_is_no_domain(sqlite):
    sqlite.run("add-exam E", CASES / "agreed-column/exam.csv")
    given = (CASES / "agreed-column/marks.csv").read_text()
    write("m.csv", given.replace("agreed", "moderated"))
    assert "moderated=agreed" in sqlite.refused(ADD, "m.csv")
    sqlite.run(ADD, "m.csv", "--column", "moderated=agreed")
    assert totals(sqlite)["a"] == 48
    write("m.csv", given.replace("46,48", "46,49"))
    assert "another agreed mark" in sqlite.refused("add-cohort D m.csv --exam E --date 2026")


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("Marker,Mark\nc1,item-a,Jo,6\nc1,item-a,Al,16\nc1,item-a,Adjudicator,15", "no person"),
        ("Marker 1,Marker 2,Agreed?\nc1,item-a,10,10,1\nc2,item-a,6,16,0", "to say yes or no"),
        ("Marker,Mark\nc1,item-a,Jo,10\nc1,item-a,Al,16\nc1,item-a,Agreed (Jo/Al),16", "no person"),
    ],
)
def test_what_only_speaks_of_agreement_is_taken_for_no_mark_and_no_marker(sqlite, sheet, cause):
    sqlite.exam("E", [20])
    assert cause in sqlite.refused(ADD, write("m.csv", f"candidate,item,{sheet}"))


def test_distractors_alone_are_not_offered_as_the_options(sqlite):
    write(
        "i.csv", "item,stem,Correct answer,Distractor 1,Distractor 2,Distractor 3\nq,Which?,C,A,D,K"
    )
    assert "the right one too" in sqlite.refused("add-items i.csv")


def test_an_option_under_a_longer_heading_is_not_left_off(sqlite):
    write("i.csv", "item,stem,Option A,Option B,Option C (optional),key\nq,Why?,So,No,Oh,A")
    assert "Option C (optional)=option C" in sqlite.refused("add-items i.csv")
    sqlite.run("add-items i.csv --column 'Option C (optional)=option C'")
    assert "Oh" in sqlite.run("show-item q")


def test_an_agreed_mark_under_any_name_is_never_passed_over(sqlite):
    sqlite.exam("E", [20])
    given = "candidate,item,marker 1,marker 2,{}\na,item-a,15,5,14\nb,item-a,9,11,\n"
    assert "After talks=agreed" in sqlite.refused(ADD, write("m.csv", given.format("After talks")))
    sqlite.run(ADD, write("m.csv", given.format("Adjudicated")))
    assert totals(sqlite) == {"a": 14, "b": 10}


@pytest.mark.parametrize("heading", ["After moderation", "Remark", "Second look"])
def test_a_column_with_a_few_new_marks_is_asked_about(sqlite, heading):
    sqlite.exam("E", [20])
    rows = [(f"c{n}", "item-a", "X", 6 + n, "" if n else 11) for n in range(4)]
    save("m.csv", [("candidate", "station", "examiner", "score", heading), *rows])
    assert f"{heading}=agreed" in sqlite.refused(ADD, "m.csv")


def test_a_marker_who_is_no_person_is_not_averaged_in(sqlite):
    sqlite.exam("E", [20])
    given = "candidate,item,marker,marks\na,item-a,X,10\na,item-a,Y,14\na,item-a,{},14\n"
    assert "no person" in sqlite.refused(ADD, write("m.csv", given.format("Moderated")))
    sqlite.run(ADD, write("m.csv", given.format("Final")))
    assert totals(sqlite) == {"a": 14}


def test_a_vignette_beside_a_stem_is_part_of_the_question(sqlite):
    sqlite.run(
        "add-items", write("i.csv", "item,vignette,stem\nQ-10,A man of 60 is in pain.,Dose?\n")
    )
    assert [(i["stem"], i["lead_in"]) for i in items(sqlite)] == [
        ("A man of 60 is in pain.", "Dose?")
    ]


@pytest.mark.parametrize(("colour", "cause"), [("white", "white text"), ("red", "any emphasis")])
def test_a_cell_does_not_show_the_key_by_its_colours(sqlite, colour, cause):
    with xlsxwriter.Workbook("i.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["item", "stem", "A", "B", "key"])
        sheet.write_row(1, 0, ["Q-10", "Which?", "Radial nerve", "", "B"])
        sheet.write_rich_string(1, 3, book.add_format({"color": colour}), "Axillary", " nerve")
    found = sqlite.json("add-items i.xlsx")
    assert found["drafts"] == ["Q-10"]
    assert cause in str(found)


def test_a_mistyped_global_grade_is_caught_at_import(sqlite):
    sqlite.exam("E", [10])
    grades = ["pass", "good", "fail", "boderline", "pass"]
    rows = ([f"c{n}", "item-a", 5, grade] for n, grade in enumerate(grades))
    save("m.csv", [["id", "station", "score", "global"], *rows])
    assert "row 5: in the global grade for item-a, boderline is not" in sqlite.refused(ADD, "m.csv")


# Sites

SITES = {
    "north": [
        ["id", "Q1", "Q2", "Q3"],
        ["KEY", "A", "B", "C"],
        ["n1", "A", "B", "D"],
        ["n2", "A", "B", "C"],
    ],
    "south": [
        ["id", "Q1", "Q2", "Q3"],
        ["KEY", "A", "B", "C"],
        ["s1", "A", "C", "D"],
        ["s2", "B", "B", "C"],
    ],
}


def test_a_written_paper_may_come_as_a_file_or_a_sheet_for_each_site(sqlite):
    sqlite.run(ADD, *(save(f"{site}.csv", rows) for site, rows in SITES.items()))
    assert totals(sqlite) == {"n1": 2, "n2": 3, "s1": 1, "s2": 2}
    with xlsxwriter.Workbook("m.xlsx") as book:
        for site, rows in SITES.items():
            sheet = book.add_worksheet(site)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert "--all-sheets" in sqlite.refused(ADD, "m.xlsx")
    message = sqlite.run(ADD, "m.xlsx", "--all-sheets")
    assert "Already stored" in message
    assert "row 2 of m.xlsx, sheet south" in message


def test_an_error_names_its_own_file_row_and_candidate(sqlite):
    south = [*SITES["south"], ["s3", "A", "Z", "C"], ["n1", "A", "B", "C"]]
    message = sqlite.refused(ADD, save("north.csv", SITES["north"]), save("south.csv", south))
    assert "row 5 of south.csv (candidate s3), column Q2" in message
    assert "is also in row 3 of north.csv" in message


def test_exports_from_two_sites_are_one_sitting(sqlite):
    head, *rows, mean = (CASES / "moodle-average-row-na/grades.csv").read_text().splitlines()
    files = [
        write(f"{n}.csv", "\n".join([head, *own, mean, ""]))
        for n, own in enumerate((rows[:2], rows[2:]))
    ]
    sqlite.run(ADD, *files)
    assert list(totals(sqlite).values()) == [3, 2, 1]


def test_one_late_candidate_with_another_papers_answers_is_noticed(sqlite):
    chance = np.random.default_rng(1)
    keys = {exam: chance.choice(list("ABCDE"), 80) for exam in ("E", "OTHER")}
    for start, (exam, own) in zip((0, 100), keys.items(), strict=True):
        rows = zip(item_ids(range(start, start + 80)), own, strict=True)
        sqlite.run(f"add-exam {exam}", save("e.csv", [("item", "key"), *rows]))

    def scripts(exam, knows, who):
        guesses = chance.choice(list("ABCDE"), (len(knows), 80))
        given = np.where(chance.random(guesses.shape) < np.c_[knows], keys[exam], guesses)
        rows = ([f"{who}{n}", *row] for n, row in enumerate(given))
        return save("m.csv", [["id", *(f"Q{n}" for n in range(1, 81))], *rows])

    sqlite.run(ADD, scripts("E", np.linspace(0, 0.9, 40), "c"))
    message = sqlite.refused(ADD, scripts("OTHER", [0.5], "late"), "--append")
    assert message.splitlines()[1] == "  The answers of late0 fit the key of OTHER."
    sqlite.run(ADD, scripts("E", [0.0], "late"), "--append")


def test_a_no_break_space_in_the_rules_is_a_space(sqlite):
    sqlite.exam("'Paper 1'", [1, 1], "50%")
    rules = '[[component]]\nname = "Written\u00a0paper"\nexams\u00a0= "Paper\u00a01"\nweight = 1\n'
    assert "Written paper" in sqlite.run("add-assessment Finals", write("r.toml", rules))


# Headings

VENDORS = [
    ["Ref", "Question stem", "Answer A", "Answer B", "Right one"],
    ["V-9", "Which bone is in the arm?", "Femur", "Ulna", "B"],
]
COLUMNS = ("Ref=item", "Question stem=stem", "Answer *=*", "Right one=key")


def test_unknown_headings_give_no_item_without_a_question(sqlite):
    save("v.csv", [["item", *VENDORS[0][1:4], "key"], VENDORS[1]])
    message = sqlite.refused("add-items v.csv")
    assert "Question stem=stem" in message
    assert "Answer *=*" in message


def test_headings_are_mapped_and_the_mapping_is_saved(office):
    options = [word for each in COLUMNS for word in ("--column", each)]
    office.run("add-items", save("v.csv", VENDORS), *options, "--save-mapping", "Vendor")
    office.run(
        "add-items --mapping vendor",
        save("w.csv", [VENDORS[0], ["V-4", "Leg?", "Femur", "Ulna", "A"]]),
    )
    assert [(i["item"], i["stem"], i["options"], i["key"]) for i in items(office)] == [
        ("V-9", "Which bone is in the arm?", ["Femur", "Ulna"], "B"),
        ("V-4", "Leg?", ["Femur", "Ulna"], "A"),
    ]
    assert "Did you mean Vendor?" in office.refused("add-items w.csv --mapping Vendr")


def test_a_translated_sheet_of_marks_is_mapped(sqlite):
    write("m.csv", "Élève;Question;Note\na;A-2;1\na;B-2;0\nb;A-2;1\nb;B-2;1\n")
    assert "--column" in sqlite.refused(ADD, "m.csv")
    sqlite.run(ADD, "m.csv", "--column", "élève=candidate", "--column", "Note=marks")
    assert totals(sqlite) == {"a": 1, "b": 2}


def test_questions_with_no_ids_get_them_from_their_text(sqlite):
    sqlite.run("add-items", write("i.csv", "question,A,B,answer\nWhich?,x,y,B\n"))
    assert [(i["item"][:2], i["key"], i["status"]) for i in items(sqlite)] == [
        ("Q-", "B", "active")
    ]


# Signs of a misreading, in any format


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["Which?\na) x\nb) y", "", "", ""], "what looks like options"),
        (["Which? Answer: B", "x", "y", "B"], "what looks like a key"),
        (["Which?\n2. And which then?", "x", "y", "B"], "further questions"),
        (["Which? " * 400, "x", "y", "B"], "many times longer"),
        (["Which?", "x", "y   C. z", "B"], "another option's label"),
        (["Which?", "x", "y*", "B"], "has a star"),
        (["Which?", "", "", ""], "lacks the key"),
        (["How many?", "1-Feb", "13-15", "B"], "took for a date"),
        (["Say:", "What? (1 mark)", "Why? (2 marks)", "A"], "marks of their own"),
    ],
)
def test_a_misread_item_is_not_active(sqlite, row, cause):
    sound = [[f"S-{n}0", f"Is it {n}?", "E. coli", "Both A. and C.", "A"] for n in range(6)]
    save("i.csv", [["item", "stem", "A", "B", "key"], *sound, ["ODD", *row]])
    found = sqlite.json("add-items i.csv")
    assert found["drafts"] == ["ODD"]
    assert cause in " ".join(found["understood"][-1]["doubts"])
    sqlite.run("approve-item ODD")
    assert sqlite.json("add-items i.csv")["unchanged"][-1] == "ODD"


# Packages


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("gift-two-categories/q.gift", [{"item": "R1", "topic": "Acute", "key": "A"}]),
        ("canvas-one-blank/in.xml", [{"options": [], "key": None, "status": "active"}]),
        ("canvas-course-export-marks/course.zip", [{"item": "i1", "max_marks": 3}]),
        ("qti-repeated-identifier/p.zip", [{"item": "q1"}, {"item": "q2"}]),
        (
            "xlsx-merged-items/in.xlsx",
            [{"topic": "Cardiology", "max_marks": 2, "tags": ["case:Chest pain"]}] * 3,
        ),
        (
            "xlsx-symbol-and-strike/in.xlsx",
            [
                {"stem": "Give 50 μg of fentanyl if the score is ≥ 4?"},
                {"key": "C"},
                {"stem": "The dose is 25 mg, and 2ⁿ is 10^0.5?"},
            ],
        ),
    ],
)
def test_the_items_of_the_cases(sqlite, file, expected):
    sqlite.run("add-items", CASES / file)
    pairs = zip(items(sqlite), expected, strict=True)
    assert [{name: item[name] for name in wanted} for item, wanted in pairs] == expected


def test_what_a_package_holds_beside_its_items_is_named(sqlite):
    shutil.copy(CASES / "qti-repeated-identifier/p.zip", "p.zip")
    with zipfile.ZipFile("p.zip", "a") as package:
        package.writestr("q3.xml", package.read("q1.xml"))
    assert "Not read: 1 file of the package, q3.xml." in sqlite.run("add-items p.zip")


# Workbooks


def test_the_user_says_whether_hidden_rows_and_columns_count(sqlite):
    file = CASES / "xlsx-hidden-rows/in.xlsx"
    assert "hides row 4 and 8, and column Q3" in sqlite.refused(ADD, file)
    counted, left = (
        sqlite.json(ADD, file, "--dry-run", "--hidden", h) for h in ("count", "leave-out")
    )
    assert (counted["candidates"] - left["candidates"], counted["items"], left["items"]) == (
        2,
        4,
        3,
    )


def test_a_number_that_is_no_date_is_refused_by_its_cell(sqlite):
    assert "row 4, column candidate" in sqlite.refused(
        ADD, CASES / "xlsx-big-number-as-date/in.xlsx"
    )


def as_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("Items")
    symbol, struck, bold = (xlwt.easyfont(f) for f in ("name Symbol", "struck_out on", "bold on"))
    for column, heading in enumerate(["item", "topic", "stem"]):
        sheet.write(0, column, heading)
    for row in (1, 2, 3):
        sheet.write(row, 0, f"X-{row}0")
    sheet.write_merge(1, 2, 1, 1, "Drugs")
    sheet.write_rich_text(1, 2, ["Give ", ("10", struck), "50 ", ("m", symbol), "g?"])
    sheet.write_rich_text(2, 2, ["Which is ", ("not", bold), " safe?"])
    sheet.row(3).hidden = True
    book.save("i.xls")
    return "i.xls"


def as_ods():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Items")
    looks = {"symbol": {"fontname": "Symbol"}, "bold": {"fontweight": "bold"}}
    for name, settings in (looks | {"struck": {"textlinethroughstyle": "solid"}}).items():
        book.automaticstyles.addElement(own := style.Style(name=name, family="text"))
        own.addElement(style.TextProperties(**settings))
    rows = [
        [["item"], ["topic"], ["stem"]],
        [["X-10"], ["Drugs"], ["Give ", ("10", "struck"), "50 ", ("m", "symbol"), "g?"]],
        [["X-20"], [], ["Which is ", ("not", "bold"), " safe?"]],
        [["X-30"]],
    ]
    for cells in rows:
        sheet.addElement(row := table.TableRow(visibility="visible" if cells[1:] else "collapse"))
        for runs in cells:
            row.addElement(cell := table.TableCell(numberrowsspanned=1 + (runs == ["Drugs"])))
            cell.addElement(paragraph := text.P())
            for run in runs:
                words, look = (run, "plain") if isinstance(run, str) else run
                paragraph.addElement(text.Span(stylename=look, text=words))
    book.spreadsheet.addElement(sheet)
    book.save("i.ods")
    return "i.ods"


def as_xlsx(picture=False, **options):
    with xlsxwriter.Workbook("i.xlsx", options) as book:
        sheet = book.add_worksheet()
        symbol, struck, bold = map(
            book.add_format, ({"font_name": "Symbol"}, {"font_strikeout": 1}, {"bold": 1})
        )
        sheet.write_row(0, 0, ["item", "topic", "stem"])
        sheet.write_column(1, 0, ["X-10", "X-20", "X-30"])
        sheet.merge_range(1, 1, 2, 1, "Drugs")
        sheet.write_rich_string(1, 2, "Give ", struck, "10", "50 ", symbol, "m", "g?")
        sheet.write_rich_string(2, 2, "Which is ", bold, "not", " safe?")
        sheet.set_row(3, options={"hidden": True})
        if picture:
            Path("film.png").write_bytes(PICTURE)
            getattr(sheet, picture)(2, 2, "film.png")
    return "i.xlsx"


@pytest.mark.parametrize("saved", [as_xls, as_ods, as_xlsx])
def test_every_kind_of_workbook_is_read_as_it_shows(sqlite, saved):
    assert "hides row 4" in sqlite.refused("add-items", saved())
    assert "Struck-out text was left out" in sqlite.run("add-items --hidden leave-out", saved())
    sqlite.run("add-exam E", write("e.csv", "item\nX-10\nX-20\n"))
    assert [(i.topic, i.stem) for i in sqlite.bank.printed_paper("E").items] == [
        ("Drugs", "Give 50 μg?"),
        ("Drugs", "Which is <strong>not</strong> safe?"),
    ]


@pytest.mark.parametrize("how", ["insert_image", "embed_image"])
def test_an_item_beside_a_picture_is_a_draft(sqlite, how):
    found = sqlite.json("add-items --hidden leave-out", as_xlsx(how))
    assert found["drafts"] == ["X-20"]


def test_a_mark_that_is_struck_out_is_neither_counted_nor_dropped(sqlite):
    with xlsxwriter.Workbook("m.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["id", "A-2", "B-2"], ["c1", 1, 0], ["c2", 1]]):
            sheet.write_row(number, 0, row)
        sheet.write(2, 2, 1, book.add_format({"font_strikeout": 1}))
    assert "row 3, column B-2: this is struck out" in sqlite.refused(ADD, "m.xlsx")


@pytest.mark.parametrize("seed", range(20))
def test_nothing_unknown_in_a_workbook_is_passed_over(sqlite, seed):
    """An unknown element or setting, anywhere in an item's cell, makes it a draft."""
    chance = random.Random(seed)
    name = "".join(chance.choices("bcdfghjk", k=7))
    part, before, planted = chance.choice(
        [
            ("sharedStrings", "<t>not</t>", f"<{name}>planted</{name}>"),
            ("sharedStrings", "<b/>", f'<{name} val="1"/>'),
            ("sharedStrings", "<r><rPr><b/>", f"<{name}><t>planted</t></{name}>"),
            ("worksheets/sheet1", '<c r="C3"', f"<{name}>planted</{name}>"),
        ]
    )
    with zipfile.ZipFile(as_xlsx()) as sound, zipfile.ZipFile("odd.xlsx", "w") as odd:
        for path in sound.namelist():
            xml = sound.read(path).decode()
            odd.writestr(path, xml.replace(before, planted + before) if part in path else xml)
    found = sqlite.json("add-items odd.xlsx --hidden leave-out")
    assert found["drafts"] == ["X-20"]
    assert name in by("item", found["understood"])["X-20"]["doubts"][0]


def test_a_total_is_held_to_the_marks_that_count_of_several_markers(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20\nLaw,20\n"))
    rows = (
        "id,Ethics marker 1,Ethics marker 2,Ethics agreed,Law marker 1,Law marker 2,Total\n"
        "a,10,12,11,14,14,25\nb,8,14,{},10,12,24\n"
    )
    add = "add-cohort C --exam E --date 2026"
    refusal = sqlite.refused(add, write("m.csv", rows.format(3)))
    assert "row 3" in refusal
    assert "the marks add up to 14, but the file's total is 24" in refusal
    assert "agree with the file's 2 totals" in sqlite.run(add, write("m.csv", rows.format(13)))


@pytest.mark.parametrize(
    "given",
    [
        "id,Mark out of 20\na,18\nb,9\n",
        "id,Marker 1 (/20),Marker 2 (/20),Agreed\na,18,17,18\nb,9,9,9\n",
        "id,Marker 1,Marker 2,Agreed (/20)\na,18,17,18\nb,9,9,9\n",
    ],
)
def test_a_maximum_in_any_heading_of_marks_is_held_to_the_exam(sqlite, given):
    sqlite.run("add-exam E --out-of 100")
    assert "it is out of 20" in sqlite.refused(ADD, write("m.csv", given))
    sqlite.run(ADD, write("m.csv", given.replace("20", "100")))
    assert totals(sqlite) == {"a": 18, "b": 9}


def test_a_row_that_only_heads_a_section_is_no_active_item(sqlite):
    rows = "item,stem,A,B,key\nAnatomy,,,,\nK1,Which?,Ulna,Rib,A\nK2,And which?,Hip,Toe,B\n"
    assert sqlite.json("add-items", write("i.csv", rows))["drafts"] == ["Anatomy"]


def test_a_column_that_one_site_lacks_is_no_column_of_noughts(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,key\nK1,A\nK2,B\nK3,A\n"))
    sites = write("north.csv", "id,K1,K2,K3\na,A,B,A\n"), write("south.csv", "id,K1,K2\nb,A,B\n")
    assert "it has no column K3" in sqlite.refused(ADD, *sites)


def test_a_total_beside_one_items_markers_is_asked_about(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nLaw,100\nSAQ,5\n"))
    write("m.csv", "id,Law marker 1,Law marker 2,Law total,SAQ\na,31,32,63,1\nb,20,22,42,2\n")
    assert "could be Law total" in sqlite.refused(ADD, "m.csv")
    sqlite.run(ADD, "m.csv", "--column", "Law total=Law agreed")
    assert totals(sqlite) == {"a": 64, "b": 44}


def test_a_vignette_in_the_column_for_a_cases_name_makes_a_draft(sqlite):
    rows = "item,case,stem,A,B,key\nK,A man of 60 has had chest pain for an hour,Which?,ECG,CT,A\n"
    assert sqlite.json("add-items", write("i.csv", rows))["drafts"] == ["K"]


def test_a_picture_that_a_field_only_names_makes_a_draft(sqlite):
    write("i.csv", "item,stem,A,B,key,Image\np,This ECG?,AF,VT,A,ecg.png\nq,Drug?,x,y,B,")
    assert sqlite.json("add-items i.csv")["drafts"] == ["p"]


def test_questions_below_a_description_may_have_lost_their_case(sqlite):
    def entry(kind, text):
        answers = "".join(f'<answer fraction="{n}"><text>x{n}</text></answer>' for n in (100, 0))
        parts = f"<questiontext><text>{text}</text></questiontext>"
        return f'<question type="{kind}">{parts}{answers * (kind != "description")}</question>'

    entries = [
        entry("multichoice", "Which bone?"),
        entry("description", "A man of 60 has had crushing chest pain for an hour."),
        entry("multichoice", "Which test comes first?"),
        entry("description", "Part two"),
        entry("multichoice", "Which nerve is it?"),
    ]
    understood = sqlite.json("add-items", write("q.xml", f"<quiz>{''.join(entries)}</quiz>"))
    assert [bool(item["doubts"]) for item in understood["understood"]] == [False, True, False]


@pytest.mark.parametrize(
    "sheet",
    [
        "candidate,item-a,item-b,Comment\nc1,1,0,Late\nc2,0,0,Off sick\nc3,0,0,",
        "candidate,item,marks,Notes\nc1,item-a,1,Late\nc2,item-a,0,Off sick\nc3,item-a,0,\n"
        "c1,item-b,0,\nc2,item-b,0,\nc3,item-b,0,",
    ],
)
def test_zeros_beside_a_remark_are_not_taken_for_a_fail(sqlite, sheet):
    sqlite.exam("E", [1, 1])
    refusal = sqlite.refused("add-cohort C --exam E --date 2026", write("m.csv", sheet))
    assert ("c1" in refusal, "candidate c2 has only zeros" in refusal, "c3" in refusal) == (
        False,
        True,
        False,
    )


def test_a_note_on_a_mark_is_pointed_out(sqlite):
    sqlite.exam("E", [1, 1])
    with xlsxwriter.Workbook("m.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(
            [["candidate", "item-a", "item-b"], ["c1", 1, 0], ["c2", 0, 1]]
        ):
            sheet.write_row(number, 0, row)
        sheet.write_comment("B3", "Marked again: now 1")
    assert "Look at those in row 3" in sqlite.run("add-cohort C m.xlsx --exam E --date 2026")


def test_markers_whose_marks_are_added_are_not_averaged_on_a_guess(sqlite):
    sqlite.run("add-exam CW --out-of 50")
    write("m.csv", "candidate,Marker 1,Marker 2,Total\nc1,20,22,42\nc2,10,14,24")
    assert "could be Total, or the markers' mean" in sqlite.refused(
        "add-cohort C m.csv --exam CW --date 2026"
    )
    sqlite.run("add-cohort C m.csv --exam CW --date 2026 --column Total=agreed")
    assert [row[1] for row in sqlite.marks("CW")[1:]] == ["42", "24"]


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ([["x", "y", "z", 3], ["x", "y", "z", 1]], ["C", "A"]),
        ([[5, 10, 20, 10], [3, 1, 2, 1]], ["B", "B"]),
        ([["x", "y", "z", 2], ["x", "y", "z", 1]], None),  # they could count from 0
        ([["x", "y", "z", 3], ["x", "y", "z", 0]], None),
        ([[2, 3, 1, 3], [3, 1, 2, 1]], None),
    ],
)
def test_keys_may_be_figures_where_the_sheet_shows_what_they_mean(sqlite, rows, keys):
    headings = ["item", "stem", "Option 1", "Option 2", "Option 3", "key"]
    save(
        "i.csv", [headings, *([code, "Which?", *row] for code, row in zip("pq", rows, strict=True))]
    )
    if keys is None:
        assert "is not a key" in sqlite.refused("add-items i.csv")
    else:
        sqlite.run("add-items i.csv")
        assert [item["key"] for item in sqlite.json("list-items")["items"]] == keys


def test_a_candidate_whom_one_of_two_markers_left_out_is_asked_about(sqlite):
    sqlite.exam("E", [20])
    rows = [[f"c{n}", "item-a", marker, 5 + n] for n in range(12) for marker in ("Ash", "Elm")]
    save("m.csv", [["candidate", "item", "marker", "marks"], *rows[1:]])
    command = "add-cohort C m.csv --exam E --date 2026"
    assert "blank or missing" in sqlite.refused(command)
    assert sqlite.json(f"{command} --blank not-presented")["candidates"] == 12


def test_the_user_may_say_what_new_items_are_out_of(sqlite):
    marks = write("o.csv", "candidate,History,Consent,Viva (5 marks)\nc1,12,9,4\nc2,15,17,5")
    load = "add-cohort C --exam OSCE --date 2026"
    assert "--each-out-of" in sqlite.refused(load, marks)
    assert "17" in sqlite.refused(f"{load} --each-out-of 16", marks)
    sqlite.run(f"{load} --each-out-of 20", marks)
    assert [item["max_marks"] for item in sqlite.json("show-exam OSCE")["items"]] == [20, 20, 5]


def test_columns_under_markers_names_are_not_taken_for_domains(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20"))
    rows = "c1,Ethics,10,12,\nc2,Ethics,8,16,13\nc3,Ethics,15,17,"
    marks = write("m.csv", f"candidate,question,Dr Shah,Dr Lee,Agreed\n{rows}")
    load = "add-cohort C --exam E --date 2026 --blank zero"
    assert "Dr Lee=marker 2" in sqlite.refused(load, marks)
    sqlite.run(load, marks, "--column", "Dr Shah=marker 1", "--column", "Dr Lee=marker 2")
    sqlite.run("export examiner-marks E --output back.csv")
    sqlite.run("add-cohort D back.csv --exam E --date 2027 --overrule --reason copy")
    sqlite.run("set-standard --exam E --pass-mark 50%")
    for cohort in "CD":
        found = sqlite.json(f"classify --exam E --cohort {cohort}")["candidates"]
        assert sorted(each["marks"] for each in found) == [11, 13, 16]


def test_a_third_mark_is_not_averaged_on_a_guess(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20"))
    rows = "c1,Ethics,10,12,11\nc2,Ethics,18,2,17"
    marks = write("m.csv", f"candidate,question,First mark,Second mark,Third mark\n{rows}")
    assert "Third mark=agreed" in sqlite.refused("add-cohort C --exam E --date 2026", marks)


@pytest.mark.parametrize("slip", ["8", "6", "0", "3.4", "pass"])
def test_a_mistyped_global_grade_is_named_by_its_row(sqlite, slip):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nChest,20"))
    rows = [f"c{n},Chest,{5 + n % 13},{slip if n == 20 else 1 + n % 5}" for n in range(100)]
    marks = write("m.csv", "\n".join(["candidate,station,score,global", *rows]))
    assert "1 problem.\n  row 22: " in sqlite.refused("add-cohort C --exam E --date 2026", marks)


def test_a_script_above_the_headings_is_no_title(sqlite):
    marks = write("m.csv", "c9,1,1\ncandidate,a,b\nc1,1,0\nc2,0,1")
    assert "row 1 stands above" in sqlite.refused("add-cohort C --exam E --date 2026", marks)


def test_a_hidden_sheet_that_may_be_a_sites_is_asked_about(sqlite):
    book = openpyxl.Workbook()
    for site in ("Leeds", "Hull", "York"):
        sheet = book.create_sheet(site)
        sheet.append(["candidate", "a", "b"])
        sheet.append([f"{site}1", 1, 0])
    sheet.sheet_state = "hidden"
    book.save("sites.xlsx")
    load = "add-cohort C sites.xlsx --exam E --date 2026 --all-sheets"
    assert "hides the sheet York" in sqlite.refused(load)
    assert str(sqlite.json(f"{load} --hidden leave-out")["notes"]).count("not read: York") == 1


@pytest.mark.parametrize(
    "sheet",
    [
        "id,Ethics Shah,Ethics Lee,Ethics agreed\nc1,11,10,\nc2,8,16,13\nc3,9,14,12",
        "id,Ethics Shah,Ethics Lee,Ethics\nc1,11,10,\nc2,8,16,13\nc3,9,14,12",
        "id,question,Shah,Lee,Mark\nc1,Ethics,11,10,\nc2,Ethics,8,16,13\nc3,Ethics,9,14,12",
    ],
)
def test_someone_whom_two_markers_marked_is_not_absent(sqlite, sheet):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20"))
    said = sqlite.refused("add-cohort C --exam E --date 2026", write("m.csv", sheet))
    assert "row 2: there is no mark, but there is a figure" in said


@pytest.mark.parametrize("total", ["Chest score", "Chest"])
def test_the_domains_of_a_new_station_are_no_items(sqlite, total):
    headings = f"id,Chest examiner,Chest History,Chest Reasoning,{total}"
    marks = write("m.csv", f"{headings}\nc1,Lee,4,7,11\nc2,Lee,8,9,17")
    sqlite.run("add-cohort C --exam E --date 2026 --each-out-of 20", marks)
    assert [item["item"] for item in sqlite.json("show-exam E")["items"]] == ["Chest"]


def test_the_markers_of_a_new_item_are_no_items(sqlite):
    marks = write("m.csv", "id,Ethics marker 1,Ethics marker 2\nc1,11,10\nc2,8,16")
    said = sqlite.refused("add-cohort C --exam E --date 2026 --each-out-of 20", marks)
    assert "markings of Ethics" in said


@pytest.mark.parametrize(("lone", "absent"), [("York", []), ("c9", ["c9"])])
def test_a_title_may_come_again_with_the_headings(sqlite, lone, absent):
    marks = write("m.csv", f"Leeds,,\nid,a,b\nc1,1,0\n{lone},,\nid,a,b\nc2,0,1\nc3,1,1")
    sqlite.run("add-cohort C --exam E --date 2026", marks)
    sqlite.run("set-standard --exam E --pass-mark 50%")
    assert sqlite.json("classify --exam E")["absent"] == absent


@pytest.mark.parametrize(
    "ways", [(" M1", " M2"), (" Shah", " Lee"), (" (1st marker)", " (2nd marker)")]
)
def test_a_new_exams_markers_are_never_its_items(sqlite, ways):
    headings = ",".join(essay + way for essay in ("Ethics", "Law") for way in ways)
    marks = write("m.csv", f"id,{headings}\nc1,11,10,7,9\nc2,8,16,12,12")
    assert "add-exam" in sqlite.refused("add-cohort C --exam E --date 2026 --each-out-of 20", marks)


def test_a_double_marked_sheet_may_have_a_row_of_maxima(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20"))
    sheet = "id,Ethics (1st marker),Ethics (2nd marker)\nMax marks,{0},{0}\nc1,11,10\nc2,8,16"
    load = "add-cohort C --exam E --date 2026"
    assert "25" in sqlite.refused(load, write("m.csv", sheet.format(25)))
    assert "mean 56.2%" in sqlite.run(load, write("m.csv", sheet.format(20)))


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("item,Max marks,Ann,Bo\nEthics,25,11,12", "out of 20, not 25"),
        ("judge,item,Rating,Revised rating\nAnn,Ethics,9,11\nBo,Ethics,8,12", "Revised rating too"),
    ],
)
def test_ratings_are_held_to_the_rest_of_their_sheet(sqlite, sheet, cause):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nEthics,20"))
    assert cause in sqlite.refused("add-ratings --exam E --method angoff", write("r.csv", sheet))


def test_one_candidates_domains_are_kept_and_checked(sqlite):
    def sheet(last):
        rows = [f"c1,{name},Lee,{n},{9 - 2 * n},{9 - n}" for n, name in enumerate("WXY", 1)]
        return write("m.csv", "\n".join(["id,station,examiner,Talk,Skill,score", *rows, last]))

    load = "add-cohort C --exam E --date 2026 --each-out-of 10"
    assert "add up to 3" in sqlite.refused(load, sheet("c1,Z,Lee,1,2,8"))
    assert "the domains Talk and Skill" in sqlite.run(load, sheet("c1,Z,Lee,1,2,3"))


def test_headings_that_come_again_in_another_order_are_refused(sqlite):
    marks = write("m.csv", "id,ethics,law\nc1,1,0\nid,law,ethics\nc2,1,0")
    said = sqlite.refused("add-cohort C --exam E --date 2026 --ignore", "row 3", marks)
    assert "in another order" in said


def test_the_long_export_of_answers_is_read_back(sqlite):
    keys = {f"item-{letter}": "ABCD"[n % 4] for n, letter in enumerate("abcdefghijkl")}
    sqlite.run("add-exam E", save("e.csv", [("item", "key"), *keys.items()]))
    dice = random.Random(1)
    rows = [[f"c{n}", *(dice.choice(key * 4 + "ABCD") for key in keys.values())] for n in range(40)]
    sqlite.run("add-cohort C --exam E --date 2026", save("a.csv", [["id", *keys], *rows]))
    sqlite.run("export marks E --long --output long.csv")
    assert "Already stored" in sqlite.run("add-cohort C long.csv --exam E --date 2026")


@pytest.mark.parametrize(("marker", "stage"), [("Rao", "Agreed"), ("Both", "")])
def test_an_agreed_mark_is_not_averaged_as_a_third_markers(sqlite, marker, stage):
    rows = ["c1,Ethics,Li,10,First", "c1,Ethics,Shah,16,Second", f"c1,Ethics,{marker},15,{stage}"]
    marks = write("m.csv", "\n".join(["id,question,marker,mark,Stage", *rows]))
    assert "agreed" in sqlite.refused("add-cohort C --exam E --date 2026 --each-out-of 20", marks)
