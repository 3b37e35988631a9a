"""Coursework and sign-offs, which have one result for each candidate."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from office import CASES, by, read, save, write

ADD = "add-cohort C m.csv --date 2026-05-01 --exam"


@pytest.fixture
def project(office):
    office.run("add-exam P --out-of 80")
    office.run("set-standard --exam P --pass-mark 50%")
    write("m.csv", "candidate,Mark\nann,40\nbob,39.5\ncat,ABS\n")
    office.run(ADD, "P")
    return office


def outcomes(office, exam):
    found = office.json(f"classify --exam {exam}")
    return {each["candidate"]: each["outcome"] for each in found["candidates"]}, found["absent"]


def test_a_sign_off_leaves_clear_passes_clear(sqlite):
    shutil.copytree(CASES / "sign-off", ".", dirs_exist_ok=True)
    sqlite.run("add-exam P paper.csv")
    sqlite.run("set-standard --exam P --pass-mark 50%")
    sqlite.run("add-cohort Y answers.csv --exam P --date 2026-05-01")
    sqlite.run("add-exam PROF --sign-off")
    sqlite.run("add-cohort Y signoff.csv --exam PROF --date 2026-05-02")
    found = {}
    for name in ("without", "with"):
        sqlite.run(f"add-assessment {name} {name}.toml")
        awards = sqlite.json(f"results {name} --cohort Y")["candidates"]
        found[name] = {each["candidate"]: each["decision"] for each in awards}
    unsigned = {who: "clear_fail" for who, signed in read("signoff.csv") if signed == "0"}
    assert Counter(found["without"].values())["clear_pass"] == 54
    assert found["with"] == found["without"] | unsigned


def test_a_sign_off_that_was_loaded_as_a_paper_is_refused_in_rules(sqlite):
    shutil.copytree(CASES / "sign-off", ".", dirs_exist_ok=True)
    sqlite.run("add-exam P paper.csv")
    sqlite.run("add-cohort Y signoff.csv --exam PROF --date 2026-05-02")
    assert "--sign-off" in sqlite.refused("add-assessment with with.toml")


def test_coursework_is_decided_by_its_mark_alone(project):
    assert outcomes(project, "P") == ({"ann": "pass", "bob": "fail"}, ["cat"])
    lines = project.json("classify --exam P")["candidates"]
    assert {(each["decision"], each["p_value"]) for each in lines} == {(None, None)}


def test_coursework_is_corrected_resat_and_published(project):
    project.run("publish --exam P")
    changed = project.json("adjust --exam P --candidate bob --marks 41 --reason moderated")
    assert [(c["candidate"], c["outcome_after"]) for c in changed["changes"]] == [("bob", "pass")]
    assert "80" in project.refused("adjust --exam P --candidate bob --marks 81 --reason slip")
    write("m.csv", "candidate,Mark\ncat,70\n")
    project.run("add-cohort C m.csv --exam P --date 2026-08-01 --resit")
    assert project.json("publish --exam P --resit")["outcomes"]["pass"] == 1
    project.run("verify")


def test_coursework_has_a_report_and_feedback_with_no_rasch_check(project):
    project.run("publish --exam P")
    project.run("report --exam P --output report.html")
    project.run("report --exam P --output report.xlsx")
    project.run("feedback --exam P --output feedback")
    pages = [Path("report.html"), *Path("feedback").glob("*.html")]
    assert len(pages) >= 3
    for page in pages:
        assert not any(word in page.read_text("utf-8") for word in (">None<", ">nan", "logit"))


def test_coursework_is_never_history(project):
    project.run("add-exam NEXT --like P")
    assert project.json("list-items")["items"] == []
    assert "single mark" in project.refused("set-standard --exam NEXT --method bayesian", status=2)


@pytest.mark.parametrize(
    "text",
    [
        "Student ID,Name,Project mark\nann,Ann,40\nbob,Bob,39.5\ncat,Cat,\n",
        "candidate;Note /80\nann;40\nbob;39,5\ncat;abs\n",
        "candidate,Supervisor,Total,Comment\nann,Dr A,40,Good\nbob,Dr B,39.50,\ncat,Dr A,ABS,Ill\n",
    ],
)
def test_a_mark_is_found_among_other_columns(sqlite, text):
    sqlite.run("add-exam P --out-of 80")
    sqlite.run("set-standard --exam P --pass-mark 50%")
    write("m.csv", text)
    sqlite.run(ADD, "P")
    assert outcomes(sqlite, "P") == ({"ann": "pass", "bob": "fail"}, ["cat"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("candidate,First,Second\nann,40,44\n", "First or Second"),
        ("candidate,Year,Mark\nann,5,B\n", "Year or Mark"),
        ("candidate,Year,Essay\nann,5,\n", "Year or Essay"),
        ("candidate,Grade/20.00\nann,15\n", "20"),
        ("candidate,Mark\nann,81\n", "81"),
        ("candidate,Mark\nann,4O\nbob,50\n", "4O"),
        ("candidate,Mark\nann,40\nann,50\n", "ann"),
        ("candidate,Mark /100\nann,40\n", "100"),
        ("candidate,Mark\nann,40%\n", "%"),
        ("candidate,Mark (%)\nann,40\n", "%"),
    ],
)
def test_a_doubtful_mark_is_refused(sqlite, text, cause):
    sqlite.run("add-exam P --out-of 80")
    write("m.csv", text)
    assert cause in sqlite.refused(ADD, "P")


@pytest.mark.parametrize(
    ("yes", "no"), [("Pass", "FAIL"), ("yes", "No"), ("1", "0"), ("1.0", "0.0")]
)
def test_a_sign_off_is_read_as_people_write_it(sqlite, yes, no):
    sqlite.run("add-exam S --sign-off")
    save("m.csv", [("candidate", "Signed"), ("ann", yes), ("bob", no), ("cat", "")])
    sqlite.run(ADD, "S")
    assert outcomes(sqlite, "S") == ({"ann": "pass", "bob": "fail"}, ["cat"])
    sqlite.run("adjust --exam S --candidate bob --marks pass --reason late")
    assert outcomes(sqlite, "S")[0]["bob"] == "pass"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("candidate,Result,Concerns\nann,Satisfactory,No\n", "Result or Concerns"),
        ("candidate,Failed\nann,Yes\n", "a pass or a fail"),
        ("candidate,Concerns\nann,0\n", "a pass or a fail"),
    ],
)
def test_yes_is_never_guessed_to_be_a_pass(sqlite, text, cause):
    sqlite.run("add-exam S --sign-off")
    write("m.csv", text)
    assert cause in sqlite.refused(ADD, "S")


def test_a_pass_with_a_score_is_carried_into_a_sign_off(project):
    for year, conduct in (("1", "--out-of 1"), ("2", "--sign-off")):
        project.run(f"add-exam W{year} --out-of 100")
        project.run(f"set-standard --exam W{year} --pass-mark 50%")
        project.run(f"add-exam S{year} {conduct}")
    project.run("set-standard --exam S1 --pass-mark 100%")
    rules = "".join(
        f'[[component]]\nname = "{name}"\nexams = ["{name}1"]\nweight = {weight}\n'
        for name, weight in (("W", 1), ("S", 0))
    )
    project.run("add-assessment F", write("f.toml", "carry_passes = true\n" + rules))
    for exam, year, mark in (("W1", 2026, 40), ("S1", 2026, 1), ("W2", 2027, 60)):
        write("m.csv", f"candidate,person,mark\na{year},ann,{mark}\n")
        project.run(f"add-cohort {year} m.csv --exam {exam} --date {year}-06-01")
    project.run("publish --assessment F --cohort 2026")
    project.run("add-assessment G --like F --swap W1=W2 --swap S1=S2")
    (ann,) = project.json("results G --cohort 2027")["candidates"]
    assert (ann["outcome"], ann["overall"], ann["components"][1]["carried"]) == ("pass", 60, True)


def test_a_sign_off_is_all_or_nothing(sqlite):
    sqlite.run("add-exam S --sign-off")
    for text in ("0.5", "Borderline"):
        save("m.csv", [("candidate", "Signed"), ("ann", "Pass"), ("bob", text)])
        assert f"{text} is no verdict" in sqlite.refused(ADD, "S")
    assert "no pass mark to set" in sqlite.refused(
        "set-standard --exam S --pass-mark 50%", status=2
    )


def test_pieces_of_coursework_add_up_and_a_sign_off_has_no_score(project):
    project.run("add-exam Q --out-of 20")
    project.run("set-standard --exam Q --pass-mark 50%")
    project.run("add-exam S --sign-off")
    for exam, results in (("Q", (20, 10, 5)), ("S", ("No", "Yes", "Yes"))):
        save("m.csv", [("candidate", "Result"), *zip(("ann", "bob", "cat"), results, strict=True)])
        project.run(ADD, exam)
    rules = """
        [[component]]
        name = "Coursework"
        exams = ["P", "Q"]
        weight = 1
        [[component]]
        name = "Conduct"
        exams = ["S"]
        weight = 0
    """
    project.run("add-assessment F", write("f.toml", rules))
    found = by("candidate", project.json("results F --cohort C")["candidates"])
    assert [(each["overall"], each["must_resit"]) for each in found.values()] == [
        (60, ["Conduct"]),
        (49.5, ["Coursework"]),
        (None, ["Coursework"]),
    ]
    assert found["bob"]["components"][1]["scaled"] is None


def test_the_board_hears_of_an_absence_that_caps_and_not_of_a_resit_being_named(sqlite):
    rules = 'resit_cap = {}\n[[component]]\nname = "K"\nexams = ["A"]\nweight = 1\n{}'
    for exam in "AR":
        sqlite.run(f"add-exam {exam} --out-of 100")
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50%")
    sqlite.run("add-assessment F", write("f.toml", rules.format(50, "")))
    sqlite.run(
        "add-cohort C --exam A --date 2026-06-01", write("m.csv", "id,mark\nann,60\nbob,ABS")
    )
    assert "is capped: bob" in sqlite.run(
        "publish --assessment F --cohort C --accept all --reason x"
    )
    for cap, cautions in (50, 0), (55, 1):
        sqlite.run(
            "add-assessment F --reason x", write("f.toml", rules.format(cap, 'resits = ["R"]'))
        )
        found = sqlite.json("results F --cohort C --draft")["cautions"]
        assert sum("rules were changed" in caution for caution in found) == cautions
