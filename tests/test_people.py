"""Class lists, and holding every file to who the bank says that people are."""

import shutil
from pathlib import Path

import pytest
from office import CASES, by, read, write
from test_reasons import bytes_of

from itembank.domain.personal_names import names_agree

LIST = """
    candidate,person,name,status,Sex,Extra time
    1001,P1,Ann Archer,,F,
    1002,P2,Bob Baker,active,M,25%
    1003,P3,Cat Cole,Interrupted,F,
    1004,P4,Dan Dean,,M,
"""
ADD = "add-cohort Y --exam E --date 2026-05-01"
RULES = '[[component]]\nname = "K"\nexams = ["E"]\nweight = 1\n'


@pytest.fixture
def case(sqlite):
    def opened(name):
        shutil.copytree(CASES / "people" / name, ".", dirs_exist_ok=True)
        return sqlite

    return opened


@pytest.fixture
def listed(office):
    office.run("add-exam E", write("exam.csv", "item,max_marks\nESSAY,100\n"))
    office.run("set-standard --exam E --pass-mark 50%")
    office.run("add-assessment F", write("rules.toml", RULES))
    office.run("add-candidates Y", write("list.csv", LIST))
    return office


def marks(*rows, headings="candidate,name,ESSAY"):
    return write("marks.csv", "\n".join([headings, *rows]))


def records(office):
    office.run("export results F --cohort Y --output out.csv --overwrite")
    headings, *rows = read("out.csv")
    return by("candidate", [dict(zip(headings, row, strict=True)) for row in rows])


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        ("Ann Archer", "ARCHER, Ann", True),
        ("José Núñez", "Jose Nunez", True),
        ("Jörg Müller", "Joerg Mueller", True),
        ("Ann Marie Archer", "Ann Archer", True),
        ("Anne-Marie O'Brien", "Annemarie OBrien", True),
        ("Dr A. Archer", "Ann Archer", True),
        ("王小明", "王 小明", True),
        ("Ann Archer", "Bob Archer", False),
        ("Ann Marie Archer", "Ann Jane Archer", False),
        ("Ann Archer", "Anna Archer", False),
        ("B. Archer", "Ann Archer", False),
        ("张伟", "章伟", False),
    ],
)
def test_names_agree_whatever_their_order_case_accents_or_middle_names(one, other, agree):
    assert names_agree(one, other) == names_agree(other, one) == agree


def test_a_resit_row_with_one_students_number_and_anothers_name_is_refused(case):
    office = case("resit-name-mismatch")
    office.run("add-exam E exam.csv")
    assert office.json(ADD, "first.csv")["left_out"] == []
    said = office.refused("add-cohort Y resit.csv --exam E --date 2026-08-01 --resit")
    assert "candidate s2 is Bob Baker, and not Cara Cole, who is candidate s3" in said


@pytest.mark.parametrize("in_bulk", [False, True])
def test_wrong_names_are_corrected_and_the_right_file_then_comes_in(case, in_bulk):
    office, add = case("wrong-name-sticks"), "add-cohort Y --exam PA --date 2026-06-01"
    office.run(add, "wrong.csv")
    office.run("withdraw --exam PA --reason swapped")
    assert "candidate 1001 is person P-2, and not P-1" in office.refused(add, "right.csv")
    if in_bulk:
        write("list.csv", "\n".join(",".join(row[:3]) for row in read("right.csv")))
        office.run("add-candidates Y list.csv --correct --reason swapped")
    for who, name, person in () if in_bulk else [row[:3] for row in read("right.csv")[1:3]]:
        office.run(f"edit-candidate {who} --cohort Y --name '{name}' --person {person} --reason x")
    office.run(add, "right.csv")
    office.run("set-standard --exam PA --pass-mark 50%")
    office.run("add-assessment F rules.toml")
    office.run("publish --assessment F --cohort Y")
    ann = records(office)["1001"]
    assert (ann["name"], ann["person"], ann["outcome"]) == ("Ann Archer", "P-1", "pass")


SWAPPED = "candidate,person,name\n1002,P3,Cat Cole\n1003,P2,Bob Baker"


def test_what_is_known_of_two_people_follows_them_when_their_numbers_are_swapped(listed):
    listed.run(ADD, marks("1001,,60", "1002,,40", "1003,,70", "1004,,55"))
    listed.run("edit-candidate 1003 --cohort Y --attribute condition=epilepsy --reason seizure")
    listed.run("decide F --cohort Y --candidate 1003 --void K --reason convulsed")
    correct = "add-candidates Y --correct --reason swapped", write("right.csv", SWAPPED)
    assert "may be about either person" in listed.refused(*correct)
    listed.run("decide F --cohort Y --candidate 1003 --undo --reason swapped")
    half = "edit-candidate 1003 --cohort Y --name 'Bob Baker' --person P2 --reason swapped"
    assert "would be left with someone else" in listed.refused(half)

    assert "now other people's: 1002 and 1003" in listed.run(*correct)
    people = by("name", listed.json("list-candidates Y")["candidates"])
    cat, bob = people["Cat Cole"], people["Bob Baker"]
    assert (cat["candidate"], cat["status"], bob["status"]) == ("1002", "interrupted", "active")
    assert cat["attributes"] == {"Sex": "F", "condition": "epilepsy"}
    assert bob["attributes"] == {"Sex": "M", "Extra time": "25%"}
    assert (
        by("candidate", listed.json("results F --cohort Y")["candidates"])["1003"]["overall"] == 70
    )
    private = "epilepsy", "seizure", "convulsed"
    held_on_bob = listed.run("history candidate P2 --all --json")
    listed.run("erase --cohort Y --candidate 1002 --yes")
    assert not any(word in held_on_bob or word.encode() in bytes_of(listed) for word in private)


@pytest.mark.parametrize("heading", ["Student Status", "Enrolment status", "REGISTRATION_STATUS"])
def test_a_registrys_heading_for_the_status_is_read(sqlite, heading):
    sqlite.run(
        "add-candidates Y", write("l.csv", f"candidate,Fee status,{heading}\n1,Home,Interrupted")
    )
    (one,) = sqlite.json("list-candidates Y")["candidates"]
    assert (one["status"], one["attributes"]) == ("interrupted", {"Fee status": "Home"})


def test_statuses_under_another_heading_are_not_taken_for_an_attribute(sqlite):
    said = sqlite.refused("add-candidates Y", write("l.csv", "candidate,Standing\n1,Withdrawn"))
    assert "status could be in column Standing" in said


def test_items_that_a_repeater_has_sat_are_not_unseen(case):
    office = case("unseen-by-repeater")
    office.run("add-items items.csv")
    office.run("add-cohort 2026 y5-2026.csv --exam F26 --date 2026-05-01")
    office.run("add-cohort 2027 mock-2027.csv --exam MOCK27 --date 2026-12-01")
    assert "seen by cohort 2027" in office.refused("assemble F27 --items 30 --unseen-by 2027")


def test_someone_on_the_list_with_no_marks_is_missing(listed):
    assert listed.json(ADD, marks("1001,Archer Ann,70", "1002,,40"))["missing"] == ["1004"]
    assert listed.json("classify --exam E")["missing"] == ["1004"]
    assert "Missing from E: 1004" in listed.run("list-candidates Y")
    found = records(listed)
    assert [(row["outcome"], row["next_step"], row["K attempts"]) for row in found.values()] == [
        ("pass", "progress", "1"),
        ("fail", "resit", "1"),
        ("incomplete", "return", "0"),
        ("incomplete", "sit", "1"),
    ]


def test_an_unknown_id_is_refused_with_the_one_that_was_probably_meant(listed):
    for row, meant in (("1020,,40", "1002"), ("9999,Dan Dean,40", "1004")):
        assert f"Did you mean {meant}?" in listed.refused(ADD, marks("1001,,70", row))
    listed.run(ADD, marks("1001,,70", "2000,Eve East,40"), "--new-candidates")
    assert "not on its class list: 2000" in listed.run("list-candidates Y")


def test_without_a_list_only_a_resit_refuses_an_unknown_id(sqlite):
    sqlite.run("add-exam E", write("exam.csv", "item,max_marks\nESSAY,100\n"))
    sqlite.run(ADD, marks("s1,Ann,70", "s2,Bob,40"))
    resit = "add-cohort Y --exam E --date 2026-08-01 --resit"
    assert "no candidate s22. Did you mean s2?" in sqlite.refused(resit, marks("s22,,60"))


def test_a_person_id_that_is_someone_elses_is_refused(listed):
    add = "add-candidates Z"
    for rows, cause in (
        ("1,P1,Bob Baker", "person P1 is Ann Archer"),
        ("1,P9,Eve East\n2,P9,Fay Ford", "person P9 is candidate 1"),
        ("1,p1,Ann Archer", "the bank has person P1"),
    ):
        assert cause in listed.refused(add, write("z.csv", f"candidate,person,name\n{rows}"))
    listed.run(add, write("z.csv", "candidate,person,name\n1,P1,ARCHER Ann\n2,P2,"))
    found = listed.json("list-candidates Z")["candidates"]
    assert [each["name"] for each in found] == ["Ann Archer", "Bob Baker"]


def test_every_row_of_a_long_table_and_of_a_table_of_groups_is_held_to_the_list(listed):
    listed.run("add-exam O", write("o.csv", "item,max_marks\nHX,10\nEX,10\n"))
    rows = "1001,Ann Archer,HX,5", "1001,Bob Baker,EX,6"
    file = marks(*rows, headings="candidate,name,item,marks")
    assert "another name" in listed.refused("add-cohort Y --exam O --date 2026", file)
    listed.run(ADD, marks("1001,,70", "1002,,40"))
    write("groups.csv", "candidate,name,site\n1001,Bob Baker,North\n")
    for command in ("results F --cohort Y", "review --exam E"):
        assert "is Ann Archer" in listed.refused(f"{command} --groups groups.csv")


def test_a_correction_says_which_records_to_export_or_publish_again(listed):
    listed.run(ADD, marks("1001,,70", "1002,,40"))
    listed.run("publish --assessment F --cohort Y")
    listed.run("add-candidates Z", write("z.csv", "candidate,person\n7,P2"))
    edit = "edit-candidate 7 --cohort Z --reason deed --name 'Bob Brown' --attribute sex=X"
    said = listed.json(edit)
    assert said["export_again"] == ["F, cohort Y", "E, cohort Y (2026-05-01)"]
    assert records(listed)["1002"]["name"] == "Bob Brown"
    assert listed.json("list-candidates Z")["candidates"][0]["attributes"] == {"Sex": "X"}
    said = listed.json("edit-candidate 1002 --cohort Y --status withdrawn --number 2 --reason left")
    assert said["publish_again"] == ["F, cohort Y"]
    assert records(listed)["2"]["outcome"] == "fail"
    listed.run("publish --assessment F --cohort Y --reason left")
    assert (records(listed)["2"]["outcome"], records(listed)["2"]["next_step"]) == (
        "incomplete",
        "none",
    )
    listed.run("verify")


def test_a_registrys_student_number_is_the_person_id(sqlite):
    file = write("l.csv", "Exam No,Student Number,Surname,First name\n7,S100,Archer,Ann")
    assert "Student Number as the person id" in sqlite.run("add-candidates Y", file)
    (ann,) = sqlite.json("list-candidates Y")["candidates"]
    assert (ann["candidate"], ann["person"], ann["name"]) == ("7", "S100", "Ann Archer")


def test_a_later_list_changes_only_what_it_gives(listed):
    said = listed.json("add-candidates Y", write("l.csv", "candidate,status,sex\n1003,active,\n"))
    assert [(c["field"], c["before"], c["after"]) for c in said["changes"]] == [
        ("status", "interrupted", "active")
    ]
    assert listed.json("list-candidates Y")["candidates"][2]["attributes"] == {"Sex": "F"}


def test_requests_for_data_and_erasure_follow_the_person(listed):
    listed.run(ADD, marks("1001,,70", "1002,,40"))
    listed.run("add-candidates Z", write("z.csv", "candidate,person,need\n7,P2,dyslexia\n8,P8,"))
    listed.run("edit-candidate 7 --cohort Z --name 'Bob Quarrington' --reason remarried")
    listed.run("edit-candidate 8 --cohort Z --name 'Bob Quarrington' --reason slip")
    listed.run("edit-candidate 8 --cohort Z --name 'Eve East' --reason slip")
    held = listed.run("history candidate P2 --all --json")
    assert all(word in held for word in ("dyslexia", "25%", "Bob Baker", "remarried"))
    assert "cohort Y and 1 candidate of cohort Z" in listed.run(
        "erase --cohort Z --candidate 7 --yes"
    )
    words = b"Quarrington", b"Baker", b"dyslexia", b"remarried", b"Archer"
    assert [word for word in words if word in bytes_of(listed)] == [b"Archer"]
    listed.run("verify")


def test_a_meeting_is_shown_no_attribute(listed):
    listed.run("edit-candidate 1002 --cohort Y --attribute need=dyslexia --reason evidence")
    meeting = listed.bank.for_a_meeting()
    shown = meeting.list_candidates("Y"), meeting.show_person("P2"), meeting.log()
    shown += (meeting.history_candidate("P2", everything=True),)
    assert "dyslexia" not in repr(shown)
    assert "dyslexia" in repr(listed.bank.show_person("P2"))


def test_the_upgrade_joins_people_and_lists_those_whose_names_disagree(restore):
    """In version 0.2.0, P1 had no name in 2027, P2 had two, and P3's two were only spelt apart."""
    office = restore("0002-people")
    (note,) = office.json("upgrade --backup backup.db")["notes"]
    assert "Person P2 is candidate 2 of cohort 2026 (Bob Baker) and" in note
    assert office.json("status")["unsettled"] == [note]
    assert [each["name"] for each in office.json("show-person P1")["cohorts"]] == ["Ann Archer"] * 2
    assert "may be different people" in office.refused("erase --cohort 2026 --candidate 2 --yes")
    office.run("edit-candidate 8 --cohort 2027 --person P8 --reason mistyped")
    assert office.json("status")["unsettled"] == []
    assert Path("backup.db").exists()
