"""An edit changes only what it names, says what it did, and can be undone."""

import io
import shutil
from pathlib import Path

import docx
import pytest
from office import CASES, PICTURE, by, read, save, write
from PIL import Image
from test_items import stored

from itembank.domain.marks import TICKS

ITEMS = """
    item,stem,A,B,C,key,topic,Author
    BONE,Which bone is broken?,Femur,Ulna,Radius,A,Trauma,Dr A
    NERVE,Which nerve is hurt?,Optic,Vagus,Facial,B,Neurology,Dr B
"""
ANSWERS = "candidate,BONE,NERVE\nc1,A,B\nc2,B,B\nc3,C,A\n"


def case(name):
    shutil.copytree(CASES / "edits" / name, ".", dirs_exist_ok=True)


def changes(result):
    return [(each["field"], each["before"], each["after"]) for each in result["changes"]]


def last_entry(office):
    return office.json("log")["entries"][-1]


def undo_last(office, options=""):
    return office.run(f"undo-edit {last_entry(office)['number']} {options}")


def status(office, item):
    return office.json(f"show-item {item}")["status"]


@pytest.fixture
def two(office):
    office.run("add-items", write("items.csv", ITEMS))
    return office


@pytest.fixture
def sat(two):
    two.run("add-exam E items.csv")
    two.run("add-cohort C --exam E --date 2025", write("answers.csv", ANSWERS))
    return two


def test_an_edit_has_no_side_effects(office):
    case("edit-side-effects")
    office.run("add-items items.csv")
    office.run("edit-item IT-1 --add-tag new")
    assert stored(office)["IT-1"].fields == {"Author": "Dr A", "Specialty": "Renal"}
    assert "weights (0.75; 0.25; 0; -1)" in office.refused("edit-item IT-2 --key AC")
    assert changes(office.json("edit-item IT-2 --key AC --weights none")) == [
        ("Key", "AB", "AC"),
        ("Weights", "0.75; 0.25; 0; -1", None),
    ]
    office.run("edit-item IT-3 --tags revised --field specialty=Renal")
    assert stored(office)["IT-3"].tags == ("case:chest-pain", "revised")
    assert stored(office)["IT-3"].fields == {"Author": "Dr A", "Specialty": "Renal"}
    office.run("add-cohort Y marks.csv --exam E --date 2026")
    for item in ("IT-3", "IT-4"):
        office.run(f"adjust --exam E --item {item} --drop --reason oops")
        office.run(f"adjust --exam E --item {item} --undo --reason oops")
    assert [status(office, item) for item in ("IT-3", "IT-4")] == ["active", "held"]


@pytest.mark.parametrize("naming_it", ["--case ''", "--remove-tag case:chest-pain"])
def test_a_case_goes_when_it_is_named(sqlite, naming_it):
    sqlite.run("edit-item IT --new --case chest-pain --tags old")
    assert changes(sqlite.json(f"edit-item IT {naming_it}")) == [("Case", "chest-pain", None)]


def test_a_blank_cell_or_a_missing_column_leaves_an_option(office):
    case("options-erased")
    for file in ("items.csv", "missing-columns.csv", "blank-cells.csv"):
        office.run("add-items", file)
    assert [item.options for item in stored(office).values()] == [
        ("Chest film", "ECG", "Troponin", "Echo"),
        ("Aspirin", "Heparin", "Warfarin", "Digoxin"),
    ]
    fewer = "item,A,B,C,options\nCARD-1,X-ray,Trace,Blood,{}\n"
    assert "keeps its option D" in office.run("add-items", write("f.csv", fewer.format("")))
    office.run("add-items", write("f.csv", fewer.format(3)))
    assert stored(office)["CARD-1"].options == ("X-ray", "Trace", "Blood")


def test_a_row_is_read_beside_what_the_bank_has(two):
    two.run("add-items", write("t.csv", "item,type,key\nBONE,SBA,\nNERVE,,Facial\n"))
    bone, nerve = stored(two).values()
    assert (bone.key, bone.fields["Type"], nerve.key) == ("A", "SBA", "C")


def test_a_new_key_never_returns_a_rewritten_item_to_an_old_version(office):
    case("rewritten-history-merged")
    office.run("add-items items.csv")
    office.run("add-exam E26 exam.csv")
    office.run("add-cohort Y26 y26.csv --exam E26 --date 2026-06-01")
    office.run("adjust --exam E26 --item IT-1 --key B --reason miskeyed")
    office.run("add-items rewritten.csv --rewritten")
    office.run("add-exam E27 exam.csv")
    office.run("add-cohort Y27 y27.csv --exam E27 --date 2027-06-01")
    said = office.run("add-items key.csv")
    assert said.startswith("IT-1 becomes version 4")
    item = office.json("show-item IT-1")
    assert (item["version"], item["wordings"][1]["stem"]) == (4, "Which drug for case 1?")
    assert by("item", office.json("history items")["items"])["IT-1"]["sittings"] == 0
    office.run("adjust --exam E27 --item IT-1 --key B --reason miskeyed")
    assert [row["version"] for row in office.json("history item IT-1")["sittings"]] == [2, 5]


def test_the_preview_the_message_and_the_log_agree(sat):
    upload = "add-items", write("t.csv", "item,key,Author\nBONE,B,Dr C\n")
    expected = [("Key", "A", "B"), ("Author", "Dr A", "Dr C"), ("Version", "1", "2")]
    assert changes(sat.json(*upload, "--dry-run")) == changes(sat.json(*upload)) == expected
    assert changes(last_entry(sat)) == expected
    assert "BONE  Key      A       B" in sat.run("log --item BONE")
    listed = write("e.csv", "item,key\nNERVE,C\n")
    assert "NERVE  Key" in sat.run("add-exam NEXT", listed)


def test_a_forced_change_is_said_first(two):
    said = two.run("edit-item BONE --option Ulna --option Femur --option Radius")
    assert said.startswith("More changes than you named: in BONE, Key goes from A to B.")


def test_a_gift_file_that_gives_no_marks_leaves_the_penalty(sqlite):
    sqlite.run("edit-item N --new --stem Nerv? --option a --option b --key B --penalty 0.25")
    sqlite.run("add-items", write("n.gift", "::N:: Nerve? {~a =b}"))
    assert stored(sqlite)["N"].penalty_ticks == TICKS // 4
    sqlite.run("add-items", write("n.gift", "::N:: Nerve? {~%0%a =b}"))
    assert stored(sqlite)["N"].penalty_ticks == 0


def test_a_picture_that_goes_with_its_stem_is_said_first(sqlite):
    Path("a.png").write_bytes(PICTURE)
    sqlite.run("edit-item FILM --new --stem Which? --picture a.png")
    said = sqlite.run("edit-item FILM --stem What?")
    assert said.startswith("More changes than you named: in FILM, Picture a.png goes")


def test_undoing_a_new_version_gives_back_the_history_and_the_coming_paper(sat):
    sat.run("add-exam NEXT --like E")
    before = stored(sat), sat.json("history items")
    sat.run("edit-item BONE --key B --topic Bones")
    undo_last(sat)
    assert (stored(sat), sat.json("history items")) == before
    assert sat.json("show-exam NEXT")["items"][0]["key"] == "A"
    undo_last(sat)
    assert sat.json("show-exam NEXT")["items"][0]["key"] == "B"
    sat.run("verify")


def test_edits_are_undone_one_after_another_and_each_exam_keeps_its_own_wording(office):
    office.run("add-cohort C --exam E --date 2025", write("m.csv", "candidate,BONE\nc1,1\n"))

    def as_sat():
        return office.json("show-item BONE --exam E")["stem"]

    office.run("edit-item BONE --stem 'Which bone?'")
    office.run("edit-item BONE --stem 'Which limb?' --same-items")
    assert "changed since, last in entry 3" in office.refused("undo-edit 2")
    office.run("undo-edit 3")
    office.run("undo-edit 4")
    assert (stored(office)["BONE"].stem, as_sat()) == ("Which limb?", "Which bone?")
    office.run("undo-edit 5")
    office.run("undo-edit 2")
    assert (stored(office)["BONE"].stem, as_sat()) == (None, None)
    office.run("verify")


def test_an_edit_stands_once_the_item_has_been_sat(two):
    two.run("edit-item BONE NERVE --key C")
    entry = last_entry(two)["number"]
    two.run("add-cohort C --exam E --date 2025", write("a.csv", "candidate,BONE\nc1,C\n"))
    assert "BONE has been sat or corrected since, on E" in two.refused(f"undo-edit {entry}")
    two.run(f"undo-edit {entry} --item NERVE")
    assert [item.key for item in stored(two).values()] == ["C", "B"]
    two.run("adjust --exam E --item BONE --key A --reason slip")
    assert "corrected since" in two.refused(f"undo-edit {last_entry(two)['number']}")
    assert "no change to items" in two.refused(f"undo-edit {entry + 1}")


def test_undoing_moves_no_options_on_a_printed_paper_unasked(two):
    two.run("edit-item BONE --option Ulna --option Femur --option Radius")
    two.run("add-exam E", write("e.csv", "item\nBONE\n"))
    two.run("set-standard --exam E --pass-mark 50%")
    assert "may have been printed" in two.refused("undo-edit 2")
    two.run("undo-edit 2 --same-items")


def test_an_item_that_was_never_used_is_deleted_and_can_come_back(two):
    before = stored(two)
    two.run("assemble E --items 1 --new-items 1 --exclude NERVE")
    assert "BONE is used by E" in two.refused("delete-item BONE NERVE")
    two.run("delete-item NERVE")
    deletion = last_entry(two)["number"]
    assert [each["item"] for each in two.json("list-items")["items"]] == ["BONE"]
    assert two.bank.filing().topics == ("Trauma",)
    two.run("edit-item NERVE --new --stem Another")
    assert "another item now has the id" in two.refused(f"undo-edit {deletion}")
    two.run("swap-item --exam E --item BONE --dry-run")
    undo_last(two)
    two.run(f"undo-edit {deletion}")
    assert stored(two) == before
    two.run("verify")


def test_lost_fields_come_back_without_undoing_later_edits(two):
    two.run("edit-item BONE --field Author= --topic Bones --key B --option Femur --option Ulna")
    two.run("edit-item NERVE --field Author= --stem 'Who is hoarse?' --option a --option b")
    assert changes(two.json("add-items items.csv --fill-blanks")) == [
        ("Option C", None, "Radius"),
        ("Number of options", "2", "3"),
        ("Author", None, "Dr A"),
        ("Author", None, "Dr B"),
    ]


@pytest.mark.parametrize(("option", "cell"), [("--draft", ""), ("", "draft")])
def test_a_draft_never_overwrites_an_active_item(two, option, cell):
    write("t.csv", f"item,stem,status\nBONE,Which limb?,{cell}\n")
    assert "overwrite it unreviewed" in two.refused(f"add-items t.csv {option}")
    assert two.json("add-items items.csv --draft")["unchanged"] == ["BONE", "NERVE"]


def test_a_status_column_is_obeyed_or_refused(two):
    def upload(item, word):
        return "add-items", write("t.csv", f"item,Status\n{item},{word}\n")

    for word in ("draft", "active", "retired"):
        two.run(*upload("BONE", word))
        assert status(two, "BONE") == word
    assert "release-item" in two.refused(*upload("BONE", "active"))
    assert "In review is not active, draft" in two.refused(*upload("NEW", "In review"))
    assert "upload is of drafts" in two.refused(*upload("NEW", "active"), "--draft")


@pytest.mark.parametrize("suffix", ["csv", "docx"])
def test_an_offices_own_status_is_kept_apart_from_the_banks(sqlite, suffix):
    sqlite.run("add-items", write("t.csv", "item,stem,A,B,key,Status field\nIT,Why?,a,b,A,Live\n"))
    assert stored(sqlite)["IT"].fields == {"Status": "Live"}
    sqlite.run(f"export items --output out.{suffix}")
    assert sqlite.json(f"add-items out.{suffix}")["unchanged"] == ["IT"]


@pytest.mark.parametrize(
    ("row", "defect"),
    [
        ({"stem": "Which?", "A": "x", "B": "y"}, "no key"),
        ({"stem": "Which?", "A": "x", "B": "y", "type": "SBA"}, "no key"),
        ({"stem": r"Find \(\frac{1}\)."}, "maths cannot be set"),
        ({"stem": r"Find \(x."}, "maths cannot be set"),
        ({"stem": "<math><mfrac><mn>1</mn></mfrac></math>", "format": "html"}, "lacks a part"),
        ({"stem": '<img src="gone.png">', "format": "html"}, "pictures is missing"),
    ],
)
def test_an_item_that_cannot_be_put_to_a_candidate_is_never_made_active(sqlite, row, defect):
    save("t.csv", [("item", *row, "status"), ("BAD", *row.values(), "active")])
    assert defect in sqlite.refused("add-items t.csv")
    assert sqlite.json("add-items t.csv --ignore status")["drafts"] == ["BAD"]
    assert defect in sqlite.refused("approve-item BAD")
    assert defect in sqlite.refused("add-items", write("s.csv", "item,status\nBAD,active\n"))
    sqlite.run("retire-item BAD --reason old")
    sqlite.run("release-item BAD --reason new")
    assert status(sqlite, "BAD") == "draft"


def test_saving_breaks_no_active_item_and_one_known_by_its_marks_is_whole(two):
    assert "no key" in two.refused("edit-item BONE --key ''")
    assert "maths" in two.refused("edit-item BONE --stem", r"Find \(x")
    two.add("E", [[1, 0]])
    two.run("retire-item item-a --reason old")
    two.run("release-item item-a --reason new")
    assert status(two, "item-a") == "active"


@pytest.mark.parametrize("name", ["film.tiff", "film.bmp", "film.webp"])
def test_a_picture_is_converted_when_it_is_added(sqlite, name):
    Image.radial_gradient("L").save(name)
    sqlite.run(f"edit-item FILM --new --stem Which? --picture {name}")
    item = stored(sqlite)["FILM"]
    assert Image.open(io.BytesIO(item.images["film.png"])).format == "PNG"
    assert (list(item.images), 'src="film.png"' in item.stem) == (["film.png"], True)


def test_a_bad_picture_of_an_older_bank_stops_a_paper_but_no_export_of_the_bank(sqlite):
    Path("a.png").write_bytes(PICTURE)
    sqlite.run("edit-item FILM --new --stem Which? --picture a.png")
    sqlite.sql("UPDATE item_image SET data = X'0102'")
    assert "FILM has a picture that is damaged" in sqlite.run("export items --output out.docx")
    assert "[a damaged picture]" in [p.text for p in docx.Document("out.docx").paragraphs]
    sqlite.run("export items --output out.csv")
    assert read("out.csv")[1][0] == "FILM"
    sqlite.run("edit-item FILM --topic Chest")
    sqlite.run("add-exam E", write("e.csv", "item\nFILM\n"))
    assert "damaged" in sqlite.refused("export exam E --output paper.docx")


def test_the_editor_asks_before_it_ends_a_history_and_the_log_can_undo_it(sqlite, serve):
    sqlite.run("add-exam E", write("items.csv", ITEMS))
    sqlite.run("add-cohort C --exam E --date 2025", write("answers.csv", ANSWERS))
    clerk = serve(sqlite.db)
    clerk.open("/items/edit?item=BONE")
    clerk.tick_the_key("B")
    clerk.press("Save")
    assert "nothing is stored yet" in clerk.text
    assert "BONE becomes version 2" in clerk.text
    assert stored(sqlite)["BONE"].key == "A"
    clerk.press("Save")
    assert stored(sqlite)["BONE"].key == "B"
    clerk.follow("Log", "3", "Undo")
    clerk.store({}, "Undo it")
    assert sqlite.json("show-item BONE")["version"] == 1


def test_filling_blanks_never_puts_options_under_another_key(sqlite):
    sqlite.run("add-items", write("keys.csv", "item,key\nDRUG,B"))
    sheet = write("old.csv", "item,stem,A,B,C,key\nDRUG,Which?,Aspirin,Atenolol,Adrenaline,C")
    said = sqlite.json("add-items --fill-blanks", sheet)
    assert (said["unchanged"], stored(sqlite)["DRUG"].key) == (["DRUG"], "B")
    assert "DRUG had a stem; and the options Aspirin" in " ".join(said["notes"])


def test_filling_blanks_names_what_it_holds_back(two):
    two.run("add-items", write("fewer.csv", "item,stem,options,key\nBONE,Which limb is it?,2,B"))
    sheet = "item,stem,A,B,C,key,weights\nBONE,Which bone is broken?,Femur,Ulna,Radius,A,1;0.5;0"
    notes = " ".join(two.json("add-items --fill-blanks", write("old.csv", sheet))["notes"])
    assert "BONE had the options Radius; and the weights 1; 0.5; 0, for the key A" in notes


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("a,b,c,,Multiple response", "draft"),
        ("a,b,c,,Extended matching", "draft"),
        ("a,b,c,,A-type", "draft"),
        ("a,,c,B,", "draft"),
        ("a,,,A,", "draft"),
        ("a,b,c,,Ranking", "active"),
    ],
)
def test_an_item_that_could_not_be_answered_is_a_draft(office, row, expected):
    office.run("add-items", write("one.csv", f"item,stem,A,B,C,key,type\nN,Which?,{row}"))
    assert status(office, "N") == expected


def test_an_untouched_word_export_changes_nothing(office):
    Path("p.png").write_bytes(PICTURE)
    sheet = """
        item,stem,A,B,key,format,images
        MATHS,Is \\(x^2\\) below 5?,a,b,A,,
        WORTH,Which? (2 marks),a,b,A,,
        SHOWN,<b>Which?</b> <img src=p.png>,a,b,A,html,p.png
    """
    office.run("add-items", write("items.csv", sheet))
    office.run("export items --output items.docx")
    assert office.json("add-items items.docx")["unchanged"] == ["MATHS", "WORTH", "SHOWN"]
    document = docx.Document("items.docx")
    for paragraph in document.paragraphs:
        if paragraph.text.split() == ["B.", "b"]:
            paragraph.text = "B. c & d"
    document.save("items.docx")
    assert changes(office.json("add-items items.docx")) == [("Option B", "b", "c & d")] * 3


def test_an_exported_sheet_gives_no_new_key_its_old_weights(office):
    sheet = "item,stem,A,B,C,key,weights\nW,Which?,a,b,c,{},0;1;0.5"
    office.run("add-items", write("w.csv", sheet.format("B")))
    assert "marked by its weights" in office.refused("add-items", write("w.csv", sheet.format("C")))


def test_status_names_an_active_item_that_an_older_version_left_with_no_key(two):
    two.sql("UPDATE item_version SET key = NULL")
    assert "have options but no key: BONE and NERVE" in two.run("status")


def test_the_log_of_a_deleted_item_can_be_read(two):
    two.run("delete-item BONE")
    assert two.json("log --item BONE")["entries"][-1]["action"] == "delete-item"


@pytest.mark.parametrize(("row", "weights"), [("b,a,c,A", "1; 0.5; 0"), ("c,b,a,B", "0; 1; 0.5")])
def test_the_weights_in_an_exported_sheet_follow_their_options(office, row, weights):
    sheet = "item,stem,A,B,C,key,weights\nW,Which?,{},0.5;1;0"
    office.run("add-items", write("w.csv", sheet.format("a,b,c,B")))
    moved = office.json("add-items", write("w.csv", sheet.format(row)))
    assert ("Weights", "0.5; 1; 0", weights) in changes(moved)


def test_options_with_maths_that_are_moved_in_word_are_only_moved(office):
    office.run("add-items", write("m.csv", "item,stem,A,B,key\nM,Which?,\\(x^2\\),\\(y^3\\),A"))
    office.run("export items --output items.docx")
    document = docx.Document("items.docx")
    first, second = document.element.xpath("//m:oMath")
    homes = first.getparent(), second.getparent()
    homes[0].append(second)
    homes[1].append(first)
    document.save("items.docx")
    assert "key A would be another answer" in office.refused("add-items items.docx")
    (answer,) = (line for line in document.paragraphs if line.text == "Answer: A")
    answer.text = "Answer: B"
    document.save("items.docx")
    moved = office.json("add-items items.docx")
    assert changes(moved) == [
        ("Option A", r"\(x^2\)", r"\(y^3\)"),
        ("Option B", r"\(y^3\)", r"\(x^2\)"),
        ("Key", "A", "B"),
    ]


def test_a_star_in_an_exported_option_is_no_key(sqlite):
    sqlite.run("add-items", write("m.csv", "item,stem,A,B,key\nM,Which allele?,*57:01,*15:02,B"))
    sqlite.run("export items --output items.docx")
    assert sqlite.json("add-items items.docx")["unchanged"] == ["M"]


def test_a_refused_edit_names_its_item_once(sqlite):
    sqlite.run("add-items", write("m.csv", "item,stem,A,B,key\nM,Which?,One,Two,B"))
    said = sqlite.refused("edit-item M --key D")
    assert "The change was not made" in said
    assert said.count("item M") == 1


def test_the_marks_to_pass_follow_a_change_to_an_items_marks(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nESSAY,10\nVIVA,10"))
    sqlite.run("set-standard --exam E --pass-mark 50%")
    assert "changes the total of E" in sqlite.run("edit-item ESSAY --max-marks 20")
    assert "15 of 30 marks to pass" in sqlite.run("set-standard --exam E")


def test_a_status_column_does_not_free_a_retired_item_as_a_draft(sqlite):
    sqlite.run("add-items", write("m.csv", "item,stem,A,B,key\nM,Which?,One,Two,B"))
    sqlite.run("retire-item M --reason leaked")
    assert "release-item" in sqlite.refused("add-items", write("s.csv", "item,status\nM,draft"))


def test_a_change_of_case_names_the_unpublished_results_that_it_bears_on(sqlite):
    sqlite.classify([[1, 0, 1], [1, 1, 1]], options="--policy benefit-of-doubt")
    assert "which results of E, cohort C" in sqlite.run("edit-item item-a item-b --case X")
    assert sqlite.json("log --exam E")["entries"][-1]["action"] == "edit-item"


def test_moodle_xml_that_gives_no_marks_leaves_them(sqlite):
    sqlite.run("add-items", write("m.csv", "item,stem,max_marks\nM,Why?,10"))
    question = "<idnumber>M</idnumber><questiontext><text>Why so?</text></questiontext>"
    sqlite.run(
        "add-items", write("m.xml", f'<quiz><question type="essay">{question}</question></quiz>')
    )
    assert sqlite.json("show-item M")["max_marks"] == 10


@pytest.mark.parametrize(
    ("change", "cause"), [("--stem ''", "no question"), ("--weights '1;0'", "no marks for its key")]
)
def test_an_edit_cannot_leave_an_active_item_unanswerable(sqlite, change, cause):
    sqlite.run("add-items", write("m.csv", "item,stem,A,B,key\nM,Which?,One,Two,B"))
    assert cause in sqlite.refused(f"edit-item M {change}")


def test_a_retired_draft_is_released_as_a_draft(office):
    office.run("add-items", write("i.csv", "item,stem,status\nD,Why?,draft\nU,How?,active"))
    office.run("retire-item D U --reason old")
    assert "still a draft: D" in office.refused("release-item D U --reason new")
    for item, status in (("D", "draft"), ("U", "active")):
        office.run("release-item", item, "--reason", "new")
        assert office.json("show-item", item)["status"] == status
