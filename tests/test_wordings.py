"""Items as a school keeps them: fields, wordings, drafts and advice."""

import zipfile
from pathlib import Path

import pytest
from office import FINALS, PICTURE, by, read, save, write

from itembank.domain.spelling import only_spelling

ITEMS = """
    item,stem,lead-in,A,B,C,key,Specialty
    BONE,A man has a swolen thigh.,Which bone is broken?,Femur,Ulna,Radius,A,Trauma
    NERVE,A woman is hoarse.,Which nerve is hurt?,Optic,Vagus,Facial,B,Neurology
"""
MOVED = "edit-item BONE --option Ulna --option Femur --option Radius --key B"


@pytest.fixture
def sat(office):
    office.run("add-exam E", write("items.csv", ITEMS))
    office.run("set-standard --exam E --pass-mark 50%")
    answers = write("answers.csv", "candidate,BONE,NERVE\nc1,A,B\nc2,B,B\nc3,C,A\n")
    office.run("add-cohort C --exam E --date 2025", answers)
    office.run("publish --exam E --reason small")
    return office


def totals(office):
    return [each["marks"] for each in office.json("classify --exam E")["candidates"]]


def test_an_offices_spreadsheet_keeps_every_column(office):
    office.run("add-items", FINALS / "items.csv")
    item = office.json("show-item SBA0003")
    assert item["stem"].endswith("10 × 10⁹/L.")
    assert item["lead_in"] == "Which is the best next step in management?"
    assert (item["explanation"], item["author"]) == ("Why step 3a is right.", "Author 2")
    assert item["fields"] == {"Author": "Author 2", "Specialty": "Renal", "Task": "Management"}
    rows = read(FINALS / "items.csv")
    wanted = [row[0] for row in rows if row[1:3] == ["Renal", "Management"]]
    found = office.json("list-items --field specialty=renal --field Task=Management")["items"]
    assert [each["item"] for each in found] == wanted
    assert len(office.json("list-items --search 'RENAL management'")["items"]) == len(wanted)
    assert "Specialty" in office.refused("list-items --field Speciality=Renal")


def test_history_and_feedback_go_by_any_field(sat):
    topics = by("topic", sat.json("history topics --by specialty")["topics"])
    assert topics["Neurology"]["facility"] == pytest.approx(2 / 3)
    assert topics["Trauma"]["facility"] == pytest.approx(1 / 3)
    found = sat.json("history items --by Specialty --topic Trauma")["items"]
    assert [each["item"] for each in found] == ["BONE"]
    assert "(Specialty), use --by" in sat.run("feedback --exam E --output plain")
    sat.run("feedback --exam E --output pages --by Specialty")
    assert "<td>Trauma</td>" in Path("pages/c1.html").read_text()


@pytest.mark.parametrize(
    "change",
    [
        "--lead-in 'Which bone is NOT broken?'",
        "--option Ulna --option Femur --option Radius",
        "--option Ulna --option Femur --option Radius --key B",
        "--option Femur --option Ulna --option Tibia",
        "--stem ''",
    ],
)
def test_a_change_beyond_spelling_needs_a_choice_once_sat(sat, change):
    refusal = sat.refused(f"edit-item BONE {change}")
    assert "--same-items" in refusal
    assert "--rewritten" in refusal
    assert sat.json(f"edit-item BONE {change} --rewritten")["new_versions"] == ["BONE"]
    assert sat.json("show-item BONE --exam E")["options"] == ["Femur", "Ulna", "Radius"]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("a swolen thigh", "A swollen thigh.", True),
        ("the the anemia", "the anaemia", True),
        ("is it broken", "is it not broken", False),
        ("has hypertension", "has hypotension", False),
        ("the ileum", "the ilium", False),
        ("give .5 mg", "give 5 mg", False),
        ("genotype Aa", "genotype AA", False),
        ("at 5 mM", "at 5 mm", False),
        ("find f'(x)", "find f(x)", False),
        ("the codon C C T", "the codon C T", False),
        ("give 5 mg", "give 50 mg", False),
        ("give 5 mg", "give 5 mcg", False),
        ("pH < 7.2", "pH > 7.2", False),
        ("a typical case", "atypical case", False),
    ],
)
def test_spelling_is_told_from_meaning(old, new, same):
    assert only_spelling(old, new) is same


def test_a_spelling_fix_passes_and_the_sat_wording_is_kept(sat):
    sat.run("add-items", write("items.csv", ITEMS.replace("swolen", "swollen")))
    item = sat.json("show-item BONE")
    assert (item["version"], item["stem"]) == (1, "A man has a swollen thigh.")
    first, second = item["wordings"]
    assert (first["sat_on"], second["sat_on"]) == (["E"], [])
    assert second["changes"] == ["Stem: A man has a [-swolen-] [+swollen+] thigh."]
    assert "swolen" in sat.json("review --exam E")["items"][0]["question"]
    sat.run("export exam E --output paper.html")
    assert "swolen" in Path("paper.html").read_text()
    sat.run("add-exam NEXT --like E")
    assert "swollen" in sat.json("show-exam NEXT")["items"][0]["stem"]


def test_moved_options_keep_the_history_and_mark_each_paper_by_its_own_order(sat):
    assert sat.json(f"{MOVED} --same-items")["updated"] == ["BONE"]
    changes = sat.json("show-item BONE")["wordings"][1]["changes"]
    assert changes == ["Options moved: A to B, B to A.", "Key: [-A-] [+B+]"]
    sat.run("add-exam NEXT --like E")
    answers = write("next.csv", "candidate,BONE,NERVE\nd1,B,B\nd2,A,A\n")
    sat.run("add-cohort D --exam NEXT --date 2026", answers)
    sat.run("add-cohort D --exam E --date 2026-09-01 --resit", answers)
    assert [row[1] for row in sat.marks("NEXT")[1:]] == ["1", "0"]
    assert [row[1] for row in sat.marks("E", "--resit")[1:]] == ["0", "1"]
    assert sat.json("classify --exam E --resit")["uncorrected"] == []
    assert by("item", sat.json("history items")["items"])["BONE"]["sittings"] == 2
    sat.run("verify")


def test_a_corrected_key_outlasts_moving_the_options(sat):
    sat.run("adjust --exam E --item BONE --key C --reason slip --revoke-passes")
    assert totals(sat) == [1, 1, 1]
    sat.run("edit-item BONE --key C")
    sat.run("edit-item BONE --option Radius --option Ulna --option Femur --key A --same-items")
    assert sat.json("show-item BONE")["version"] == 2
    assert [row[1] for row in sat.marks("E")[1:]] == ["0", "0", "1"]
    sat.run("verify")


def test_swapped_or_replaced_pictures_are_no_spelling_fix(office):
    Path("a.png").write_bytes(PICTURE)
    Path("b.png").write_bytes(PICTURE + b"\0")
    a, b = "--option '<img src=a.png>'", "--option '<img src=b.png>'"
    office.run(
        f"edit-item ECG --new --html --stem Flat? {a} {b} --key A --picture a.png --picture b.png"
    )
    assert office.json("show-item ECG")["flaws"] == []
    office.run("add-cohort C --exam E --date 2025", write("m.csv", "candidate,ECG\nc1,A\nc2,B\n"))
    assert "options are moved" in office.refused(f"edit-item ECG {b} {a}")
    Path("a.png").write_bytes(PICTURE + b"\1")
    assert "beyond spelling" in office.refused(f"edit-item ECG {a} {b} --picture a.png")
    office.run(f"edit-item ECG {a} {b} --picture a.png --same-items")
    office.run("export exam E --output sat.zip")
    with zipfile.ZipFile("sat.zip") as package:
        assert PICTURE in map(package.read, package.namelist())


def test_text_that_was_not_known_is_filled_in_freely(office):
    office.run(
        "add-cohort C --exam E --date 2025", write("m.csv", "candidate,BONE,NERVE\nc1,1,0\n")
    )
    office.run("add-items", write("items.csv", ITEMS))
    item = office.json("show-item BONE --exam E")
    assert (item["lead_in"], len(item["wordings"])) == ("Which bone is broken?", 1)


def test_an_edited_wording_is_found_by_verify(sat):
    sat.run(f"{MOVED} --same-items")
    sat.sql("UPDATE wording SET key = 'C'")
    assert "item BONE" in sat.refused("verify")


def test_a_draft_is_reviewed_and_approved_before_it_is_assembled(office):
    assert office.json("add-items --draft", write("items.csv", ITEMS))["drafts"] == [
        "BONE",
        "NERVE",
    ]
    assert "2 still in draft" in office.refused("assemble X --items 1 --new-items 1")
    assert "approve-item" in office.refused("release-item BONE --reason fine")
    office.run("comment-item NERVE 'Say which side.'")
    assert [c["reason"] for c in office.json("show-item NERVE")["comments"]] == ["Say which side."]
    office.run("approve-item BONE")
    assert office.json("assemble X --items 1 --new-items 1")["items"] == ["BONE"]
    assert "Still a draft, but on this exam: NERVE" in office.run("add-exam Y items.csv")


def test_many_items_are_changed_at_once_and_nothing_else_of_them(office):
    office.run("add-items", write("items.csv", ITEMS))
    before = office.json("show-item BONE")
    office.run(
        "edit-item BONE NERVE --topic Anatomy --add-tag year5 --field Specialty= --field Site=Ward"
    )
    changed = {"topic": "Anatomy", "tags": ["year5"], "fields": {"Site": "Ward"}}
    assert office.json("show-item BONE") == before | changed
    assert "already has" in office.refused("edit-item BONE --new --stem Again")


def test_flaws_and_near_duplicates_are_named(office):
    stem = "A man of 60 has had chest pain for an hour and is sweating. What is the best test?"
    head = ("item", "stem", "A", "B", "C", "key")
    office.run("add-items", save("a.csv", [head, ("OLD", stem, "ECG", "Echo", "Film", "A")]))
    rows = [
        ("COPY", stem.replace("60", "62"), "Echo", "ECG", "Film", "B"),
        ("LONG", "What now?", "Wait", "Refer today to the nearest stroke unit", "Scan", "B"),
        ("SOUND", "Which valve is it?", "Mitral", "Aortic", "Tricuspid", "A"),
    ]
    said = office.run("add-items", save("b.csv", [head, *rows]))
    assert "COPY (like OLD)" in said
    assert "In LONG, the key is much the longest option" in said
    assert "SOUND" not in said


def test_a_key_follows_its_moved_option_and_a_fixed_paper_is_guarded(office):
    move = MOVED.removesuffix(" --key B")
    office.run("add-exam E", write("items.csv", ITEMS))
    assert "This changes the paper of E" in office.run(f"{move} --dry-run")
    assert "To keep the answer, give the key B" in office.refused(f"{move} --key A")
    office.run("set-standard --exam E --pass-mark 50%")
    assert "may have been printed" in office.refused(move)
    office.run(f"{move} --same-items")
    item = office.json("show-item BONE")
    assert (item["key"], [each["sat_on"] for each in item["wordings"]]) == ("B", [[], []])


def test_an_old_question_is_linked_to_the_wording_that_it_had(sat):
    sat.run(f"{MOVED} --same-items")
    old = write("old.csv", "candidate,Q1,Q2\nkey,A,B\nd1,A,A\nd2,B,B\n")
    sat.run("add-cohort D --exam OLD --date 2020", old)
    sat.run("link-items", write("links.csv", "exam,position,item\nOLD,1,BONE\n"))
    assert sat.json("show-item BONE --exam OLD")["options"][0] == "Femur"
    sat.run("verify")


DRUGS = "item,stem,A,B,C,D,key,weights\nCLOT,Which?,aspirin,heparin,warfarin,nothing,B,{}\n"


def options(*texts):
    return " ".join(f"--option {text}" for text in texts)


@pytest.mark.parametrize(
    ("order", "key"),
    [("warfarin heparin aspirin nothing", "B"), ("aspirin warfarin heparin nothing", "C")],
)
def test_weights_follow_their_options_when_the_key_is_given_too(sqlite, order, key):
    sqlite.run("add-exam E", write("items.csv", DRUGS.format("0.5;1;0;0")))
    sqlite.run(f"edit-item CLOT {options(*order.split())} --key {key}")
    answers = save("a.csv", [("candidate", "CLOT"), *zip(order.split(), "ABCD", strict=True)])
    sqlite.run("add-cohort C --exam E --date 2026", answers)
    earned = {who: float(mark) for who, mark in sqlite.marks("E")[1:]}
    assert earned == {"aspirin": 0.5, "heparin": 1, "warfarin": 0, "nothing": 0}


def test_options_that_are_moved_and_changed_at_once_are_guarded_too(sqlite):
    sqlite.run("add-exam E", write("items.csv", DRUGS.format("")))
    edit = f"edit-item CLOT {options('heparin', 'aspirin', 'warfarin', 'none')}"
    assert "Give the key" in sqlite.refused(edit)
    assert "is now another answer" in sqlite.run(f"{edit} --key B --dry-run")
    sqlite.run("set-standard --exam E --pass-mark 50%")
    assert "may have been printed" in sqlite.refused(f"{edit} --key A")
    sqlite.run(f"{edit} --key A --same-items")


def test_pictures_whose_names_collide_are_all_kept(sqlite):
    Path("x ray.png").write_bytes(PICTURE)
    Path("x_ray.png").write_bytes(PICTURE + b"\0")
    sqlite.run("edit-item FILM --new --stem Which? --picture 'x ray.png' --picture x_ray.png")
    assert sqlite.json("show-item FILM")["stem"] == "Which? [picture] [picture]"


def test_a_picture_is_replaced_by_one_of_its_own_name_and_by_no_other(sqlite):
    sqlite.run("edit-item FILM --new --stem Which?")
    for name, data in (("chest-xray.png", b"\0"), ("xray.png", b"\1"), ("xray.png", b"\2")):
        Path(name).write_bytes(PICTURE + data)
        sqlite.run(f"edit-item FILM --picture {name}")
    shown = sqlite.bank.item_source("FILM").typed.picture
    assert [(each.name, each.data[-1]) for each in shown] == [
        ("chest-xray.png", 0),
        ("xray.png", 2),
    ]


def test_mending_a_repeated_option_moves_none(sqlite):
    sqlite.run(f"edit-item DOSE --new --stem Which? {options(5, 10, 10, 40)} --key C")
    assert sqlite.json(f"edit-item DOSE {options(5, 10, 20, 40)}")["updated"] == ["DOSE"]
