"""Attempts across years, mitigation, and the files on one person or on all. Scores are by hand.

Each exam is one mark out of 100 with a pass mark of 50, so that a scaled score is the mark.
"""

import shutil
from pathlib import Path

import pytest
from office import CASES, by, save, write
from pytest import approx  # noqa: PT013
from test_reasons import bytes_of

COMPONENTS = """
[[component]]
name = "Written"
exams = ["W{0}"]
weight = 1
[[component]]
name = "Oral"
exams = ["O{0}"]
weight = 1
[grades]
Merit = 70
"""
CARRYING = "resit_cap = 50\ncarry_passes = true\nmax_attempts = 3\nattempts_a_year = 2"


def sit(office, exam, day, **marks):
    """Exam numbers change each year, and the person id is the name in capitals."""
    year, resit = exam[1:], "--resit --new-candidates" * (day != "05-01")
    rows = [(f"{who}{year[2:]}", who.upper(), mark) for who, mark in marks.items()]
    save("marks.csv", [("candidate", "person", f"{exam}-Q"), *rows])
    office.run(f"add-cohort {year} marks.csv --exam {exam} --date {year}-{day} {resit}")


def rules(office, year, keys, options=""):
    file = write("rules.toml", keys + COMPONENTS.format(year))
    return office.run(f"add-assessment F{year} {file} {options}")


def exams(office, year):
    for exam in (f"W{year}", f"O{year}"):
        office.run(f"add-exam {exam}", write("e.csv", f"item,max_marks\n{exam}-Q,100"))
        office.run(f"set-standard --exam {exam} --pass-mark 50%")


def results(office, year):
    return by("person", office.json(f"results F{year} --cohort {year} --draft")["candidates"])


def brief(result):
    parts = [(own["scaled"], own["attempts"]) for own in result["components"]]
    return parts, result["outcome"], result["next_step"]


@pytest.fixture
def school(office):
    """Rex and Sam fail the written paper twice in 2026, and pass the oral."""
    for year in (2026, 2027):
        exams(office, year)
    rules(office, 2026, CARRYING)
    sit(office, "W2026", "05-01", ann=80, rex=30, sam=45)
    sit(office, "O2026", "05-01", ann=75, rex=90, sam=60)
    sit(office, "W2026", "08-01", rex=40, sam=35)
    office.run("publish --assessment F2026 --cohort 2026")
    office.run("add-assessment F2027 --like F2026 --swap W2026=W2027 --swap O2026=O2027")
    sit(office, "W2027", "05-01", bob=72, rex=95, sam=42)
    sit(office, "O2027", "05-01", bob=70)
    return office


def test_a_third_attempt_does_not_take_the_distinction(sqlite):
    shutil.copytree(CASES / "people" / "repeater-distinction", ".", dirs_exist_ok=True)
    text = 'resit_cap = 50\n[[component]]\nname = "Written"\nexams = ["F{}"]\nweight = 100\n'
    text += '[grades]\nDistinction = "top 10%"'
    for year in (2026, 2027):
        sqlite.run(f"add-exam F{year} paper.csv")
        sqlite.run(f"set-standard --exam F{year} --pass-mark 50%")
        sqlite.run(f"add-cohort {year} {year}.csv --exam F{year} --date {year}-05-01")
        sqlite.run(f"add-assessment F{year}", write("rules.toml", text.format(year)))
    sqlite.run("add-cohort 2026 2026-resit.csv --exam F2026 --date 2026-07-01 --resit")
    sqlite.run("publish --assessment F2026 --cohort 2026")
    publish = "publish --assessment F2027 --cohort 2027"
    assert "earlier-attempts: Candidate REP did not pass F2026" in sqlite.refused(publish)
    write("rules.toml", 'follows = "F2026"\n' + text.format(2027))
    sqlite.run("add-assessment F2027 rules.toml --reason repeaters")
    sqlite.run(publish)
    found = results(sqlite, 2027)
    assert (found["REP"]["overall"], found["REP"]["grade"], found["REP"]["rank"]) == (
        50,
        "Pass",
        None,
    )
    assert [who for who in found if found[who]["grade"] == "Distinction"] == ["B8"]


def test_passes_are_carried_and_attempts_run_out(school):
    assert brief(results(school, 2026)["REX"]) == ([(40, 2), (90, 1)], "fail", "repeat")
    found = results(school, 2027)
    assert brief(found["REX"]) == ([(50, 3), (90, 1)], "pass", "progress")
    assert brief(found["SAM"]) == ([(45, 3), (60, 1)], "fail", "no_attempts_left")
    assert [(own["grade"], own["rank"]) for own in found.values()] == [
        ("Merit", 1),
        ("Pass", None),
        (None, None),
    ]
    assert school.json("publish --assessment F2027 --cohort 2027")["checks"] == []
    school.run("verify")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", ([(42, 3), (None, 2)], "incomplete", "sit")),
        ("carry_passes = true", ([(45, 3), (60, 1)], "fail", "resit")),
        ('carry_passes = true\ncounts = "last"', ([(42, 3), (60, 1)], "fail", "resit")),
        ("carry_passes = true\nno_resit_below = 43", ([(45, 3), (60, 1)], "fail", "repeat")),
        ("carry_passes = true\nscaled_pass = 40", ([(36, 3), (52, 1)], "fail", "resit")),
    ],
)
def test_the_rules_say_what_earlier_attempts_give(school, keys, expected):
    rules(school, 2027, f'follows = "F2026"\n{keys}', "--reason agreed")
    assert brief(results(school, 2027)["SAM"]) == expected


def test_rules_that_stop_following_last_year_say_so(school):
    assert "no longer follow F2026" in rules(school, 2027, "", "--reason slip")


def test_the_first_score_can_stand_while_a_resit_meets_the_component(school):
    rules(school, 2027, 'follows = "F2026"\ncarry_passes = true\ncounts = "first"', "--reason x")
    assert brief(results(school, 2027)["REX"]) == ([(30, 3), (90, 1)], "pass", "progress")


def test_an_attempt_beyond_the_rules_stops_publishing(school):
    sit(school, "W2027", "08-01", sam=70)
    publish = "publish --assessment F2027 --cohort 2027"
    assert "extra-attempt: Candidate sam27 sat Written in round 2" in school.refused(publish)
    assert "made in cohort 2026" in school.refused(
        "decide F2027 --cohort 2027 --candidate sam27 --void Written --attempt 1 --reason ill"
    )
    school.run("decide F2026 --cohort 2026 --candidate sam26 --void Written --attempt 1 --reason x")
    assert "earlier-unpublished" in school.refused(publish)
    school.run("publish --assessment F2026 --cohort 2026 --reason appeal")
    school.run(publish)
    assert brief(results(school, 2027)["SAM"]) == ([(50, 3), (60, 1)], "pass", "progress")


def test_a_repeater_without_a_person_id_is_asked_about(school):
    school.run("edit-candidate rex26 --cohort 2026 --name 'Rex Roe' --reason x")
    school.run("edit-candidate rex27 --cohort 2027 --person '' --reason x")
    said = school.refused("publish --assessment F2027 --cohort 2027")
    assert "Candidate rex27 has no person id" in said
    assert "Candidate rex27 has the name of someone who did not pass F2026" in said


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (
            (
                "edit-candidate rex26 --cohort 2026 --name 'Rex Roe'",
                "edit-candidate rex27 --cohort 2027 --person R3X",
            ),
            "rex27 has the name of someone who did not pass F2026",
        ),
        (
            (
                "decide F2026 --cohort 2026 --candidate rex26 --outcome deferred",
                "publish --assessment F2026 --cohort 2026",
            ),
            "rex27 carries passes from F2026 in cohort 2026, where the board's result was deferred",
        ),
        (("add-assessment F2027 renamed.toml",), "rex27 had attempts at Written in F2026"),
        (
            ("add-cohort 2027 oral.csv --exam O2027 --date 2027-05-01 --append",),
            "rex27 sat Oral in round 1, although their pass was carried",
        ),
    ],
)
def test_publishing_stops_where_a_repeaters_attempts_are_in_doubt(school, commands, cause):
    write("renamed.toml", 'follows = "F2026"' + COMPONENTS.format(2027).replace("Written", "Paper"))
    write("oral.csv", "candidate,O2027-Q\nrex27,20")
    for command in commands:
        school.run(f"{command} --reason x")
    assert cause in school.refused("publish --assessment F2027 --cohort 2027")


def test_erasing_a_cohort_leaves_those_who_are_expected_back(school):
    for exam in ("W2027", "O2027"):
        school.run(f"withdraw --exam {exam} --reason mistaken")
    school.run("edit-candidate rex27 --cohort 2027 --person OTHER --reason mistaken")
    assert "another year too: rex26 and sam26" in school.run("erase --cohort 2026 --yes")


def test_erasure_changes_no_result(school):
    school.run("edit-candidate rex26 --cohort 2026 --name 'Rex Quarrington' --reason x")
    school.run("publish --assessment F2027 --cohort 2027")

    def outcomes():
        found = school.json("results F2027 --cohort 2027 --draft")
        return found["edition"]["number"], sorted(map(brief, found["candidates"]))

    before = outcomes()
    assert "another year too: rex26 and sam26" in school.run("erase --cohort 2026 --yes")
    assert outcomes() == before
    school.run("erase --cohort 2027 --yes")
    assert outcomes() == before
    assert [word for word in (b"Quarrington", b"rex26", b"sam26") if word in bytes_of(school)] == []
    school.run("verify")


def test_mitigation_comes_from_a_file_and_is_pending_until_decided(school):
    decide, publish = (
        "decide F2027 --cohort 2027 --file d.csv",
        "publish --assessment F2027 --cohort 2027",
    )
    headings = "candidate,decision,component,reason\n"
    write(
        "d.csv", f"{headings}sam27,pending,written,seizure\nbob27,Pending,Oral,\nrex27,maybe,Oral,x"
    )
    assert "maybe is not a decision" in school.refused(decide)
    write("d.csv", f"{headings}sam27,pending,written,seizure\nbob27,Pending,Oral,")
    assert "row 3: it has no reason" in school.refused(decide)
    school.run(f"{decide} --reason claimed")
    assert results(school, 2027)["SAM"]["pending"] == ["Written"]
    assert "mitigation pending" in school.run("results F2027 --cohort 2027")
    assert school.refused(publish).count("pending-mitigation:") == 2
    write("d.csv", f"{headings}sam27,upheld,Written,evidence\nbob27,rejected,Oral,late")
    school.run(decide)
    school.run(publish)
    assert brief(results(school, 2027)["SAM"]) == ([(None, 2), (60, 1)], "incomplete", "sit")
    school.run("erase --cohort 2027 --candidate sam27 --yes")
    assert [word for word in (b"seizure", b"claimed") if word in bytes_of(school)] == [b"claimed"]


def test_a_persons_record_has_every_attempt_decision_and_edition(school):
    school.run("decide F2026 --cohort 2026 --candidate rex26 --pending Oral --reason seizure")
    record = school.json("show-person rex27")
    assert [(each["cohort"], each["candidate"]) for each in record["cohorts"]] == [
        ("2026", "rex26"),
        ("2027", "rex27"),
    ]
    assert [each["marks"] for each in record["sittings"]] == [30, 90, 40, 95]
    first, second = record["assessments"]
    assert [each["outcome"] for each in first["editions"]] == ["fail"]
    assert [each["decision"] for each in first["decisions"]] == ["mitigation in Oral pending"]
    assert (second["edition"], second["result"]["outcome"]) == (None, "pass")
    school.run("report --person REX --output rex.html")
    page = Path("rex.html").read_text("utf-8")
    assert "in cohort 2026, 30 of 100" in page
    assert not [word for word in ("seizure", "sam26", "SAM") if word in page]


def test_an_appeal_file_has_what_was_sat_and_nothing_about_anyone_else(sqlite):
    items = "item,stem,A,B,key\nHEART,Which valve?,Mitral,Aortic,A\nLUNG,Which lobe?,Upper,Lower,B"
    sqlite.run("add-exam E", write("items.csv", items))
    judges = "item,Judy Marsh,Jo Moss\nHEART,40%,60%\nLUNG,60%,60%"
    sqlite.run("add-ratings --exam E --method angoff", write("j.csv", judges))
    sqlite.run("set-standard --exam E --method angoff --reason 'as Judy Marsh asked'")
    answers = (
        "candidate,name,HEART,LUNG\nc101,Ann Archer,B,B\nc202,Bob Baker,A,A\nc303,Cat Cole,B,B"
    )
    sqlite.run("classify --exam E --cohort Y", write("a.csv", answers))
    sqlite.run("publish --exam E")
    adjust = "adjust --exam E --revoke-passes"
    sqlite.run(f"{adjust} --item HEART --key B --reason 'Bob Baker found it'")
    sqlite.run(f"{adjust} --item LUNG --candidate c202 --marks 1 --reason migraine")
    sqlite.run("edit-item LUNG --stem 'Which segment?' --same-items")
    assert "holds exam content" in sqlite.run("report --candidate c101 --output appeal.html")
    page = Path("appeal.html").read_text("utf-8")
    wanted = (
        "holds exam content",
        "Which lobe?",
        "Key: <b>A</b>, corrected to <b>B</b>",
        "50.0% and 60.0%",
    )
    assert [text for text in wanted if text not in page] == []
    unwanted = "c202", "c303", "Bob", "Baker", "Judy", "Moss", "migraine", "segment"
    assert [text for text in unwanted if text in page] == []
    (round,) = sqlite.bank.appeal_record("c101", papers="E").rounds
    assert [(each.edition, each.marks, each.outcome) for each in round.results] == [
        (1, 1, "fail"),
        (2, 2, "pass"),
        (3, 2, "pass"),
    ]


def test_the_return_gives_no_rate_for_a_handful(school):
    assert "Under 10 people" in school.refused("history pass-rates F2026")


def test_the_return_counts_each_person_once_and_hides_small_groups(sqlite):
    """2026 has 12 women and 12 men, and 2027 has 14 and 4. The first few of each fail at first."""
    sizes, failing = {2026: (12, 12), 2027: (14, 4)}, {2026: (1, 6), 2027: (2, 1)}
    for year in sizes:
        exams(sqlite, year)
        rules(sqlite, year, 'follows = "F2026"\ncarry_passes = true' * (year == 2027))
        marks = {
            f"{sex}{year}n{n}x": 20 + n if n < fails else 60 + n
            for sex, size, fails in zip("fm", sizes[year], failing[year], strict=True)
            for n in range(size)
        }
        rows = [(f"{who}{year % 100}", who.upper(), who[0]) for who in marks]
        sqlite.run(f"add-candidates {year}", save("l.csv", [("candidate", "person", "sex"), *rows]))
        sit(sqlite, f"W{year}", "05-01", **marks)
        sit(sqlite, f"O{year}", "05-01", **dict.fromkeys(marks, year - 1950))
        sit(sqlite, f"W{year}", "08-01", **{"m2026n0x" if year == 2026 else "m2026n1x": 70})
        sqlite.run(f"publish --assessment F{year} --cohort {year}")
    found = sqlite.json("history pass-rates F2027")
    rates = {(r["cohort"], r["group"]): r for r in found["rates"]}
    assert {key: (r["candidates"], r["first_attempt"], r["final"]) for key, r in rates.items()} == {
        ("2026", None): (24, 17 / 24, 19 / 24),
        ("2026", "f"): (12, 11 / 12, 11 / 12),
        ("2026", "m"): (12, 6 / 12, 8 / 12),
        ("2027", None): (18, 15 / 18, 15 / 18),
        (None, None): (42, 32 / 42, 34 / 42),
    }
    assert rates["2026", "m"]["first_attempt_gap"] == approx(-5 / 12)
    assert "Some groups of sex are not shown" in found["notes"][0]


def test_a_claim_that_is_pending_last_year_stops_this_years_results(school):
    school.run("decide F2026 --cohort 2026 --candidate sam26 --pending Written --reason ill")
    said = school.refused("publish --assessment F2027 --cohort 2027")
    assert "sam27 has mitigation pending for Written of F2026 in cohort 2026" in said
    school.run("decide F2026 --cohort 2026 --candidate sam26 --reject Written --reason late")
    school.run("publish --assessment F2027 --cohort 2027")


def test_a_repeaters_published_attempts_never_pass_to_a_classmate(school):
    school.run("publish --assessment F2027 --cohort 2027")
    right = write("list.csv", "candidate,person\nbob27,REX\nrex27,BOB")
    said = school.refused(f"add-candidates 2027 {right} --correct --reason swapped")
    assert "holds attempts of earlier years" in said
    for old, new in (("rex27", "spare"), ("bob27", "rex27"), ("spare", "bob27")):
        school.run(f"edit-candidate {old} --cohort 2027 --number {new} --reason swapped")
    for exam, rows in (("W2027", "bob27,72\nrex27,95\nsam27,42"), ("O2027", "bob27,70")):
        again = write("marks.csv", f"candidate,{exam}-Q\n{rows}")
        school.run(f"add-cohort 2027 {again} --exam {exam} --date 2027-05-01 --replace --reason x")
    found = results(school, 2027)
    assert brief(found["REX"]) == ([(50, 3), (90, 2)], "pass", "progress")  # the oral was his
    assert brief(found["BOB"]) == ([(95, 1), (None, 1)], "incomplete", "sit")
    school.run("verify")


def test_an_exam_that_serves_two_years_gives_each_cohort_its_own_year_alone(office):
    def taken():
        rows = office.json("status")["assessments"]
        return [(row["assessment"], row["cohort"]) for row in rows]

    exams(office, 2026)
    exams(office, 2027)
    rules(office, 2026, CARRYING)
    office.run("add-assessment F2027 --like F2026 --swap W2026=W2027")
    sit(office, "W2026", "05-01", ann=70, rex=40)
    sit(office, "O2026", "05-01", ann=60, rex=60)
    assert taken() == [("F2026", "2026"), ("F2027", None)]
    office.run("publish --assessment F2026 --cohort 2026")
    oral = write("o.csv", "candidate,person,O2026-Q\nbob27,BOB,55")
    office.run(f"add-cohort 2027 {oral} --exam O2026 --date 2027-04-01")
    assert taken() == [("F2026", "2026"), ("F2027", None)]
    sit(office, "W2027", "05-01", bob=60, rex=80)
    office.run("publish --assessment F2027 --cohort 2027")
    assert brief(results(office, 2027)["REX"]) == ([(50, 2), (60, 1)], "pass", "progress")
    replayed = office.json("results F2027 --rules rules.toml")["cohorts"]
    assert [(row["assessment"], row["cohort"]) for row in replayed] == taken()
    assert "F2027, cohort 2026" not in office.run("show-person REX")


def test_two_courses_that_share_an_exam_do_not_claim_each_others_cohorts(sqlite):
    exams(sqlite, 2026)
    exams(sqlite, 2027)
    rules(sqlite, 2026, "")
    other = COMPONENTS.format(2026).replace("W2026", "W2027")
    sqlite.run("add-assessment Dentists", write("d.toml", other))
    prize = '[[component]]\nname = "Oral"\nexams = ["O2026"]\nweight = 1'
    sqlite.run("add-assessment Prize", write("p.toml", prize))
    sit(sqlite, "W2026", "05-01", ann=70, rex=40)
    sit(sqlite, "O2026", "05-01", ann=60, rex=60)
    taken = {row["assessment"]: row["cohort"] for row in sqlite.json("status")["assessments"]}
    assert taken == {"F2026": "2026", "Dentists": None, "Prize": "2026"}
    assert "only exams that others share" in sqlite.refused("results Dentists --cohort 2026")


def test_a_carried_pass_at_a_lower_minimum_may_be_resat_for_the_overall_score(sqlite):
    for year in (2026, 2027):
        exams(sqlite, year)
        keys = "carry_passes = true\n" + 'follows = "F2026"\n' * (year == 2027)
        text = keys + COMPONENTS.format(year).replace(
            'name = "Oral"', 'name = "Oral"\nminimum = 40'
        )
        sqlite.run(f"add-assessment F{year}", write("r.toml", text))
    sit(sqlite, "W2026", "05-01", rex=30)
    sit(sqlite, "O2026", "05-01", rex=42)
    sqlite.run("publish --assessment F2026 --cohort 2026")
    sit(sqlite, "W2027", "05-01", rex=52)
    sit(sqlite, "O2027", "05-01", rex=60)
    sqlite.run("publish --assessment F2027 --cohort 2027")
    assert results(sqlite, 2027)["REX"]["outcome"] == "pass"
