"""Results where features meet: resits, follow-ups, corrections and editions."""

import shutil
from pathlib import Path

import pytest
from office import CASES, by, save, save_marks, write
from test_assessments import OF, marks_of_20, one_component, overall, results


@pytest.fixture
def case(sqlite):
    def opened(name):
        shutil.copytree(CASES / "results" / name, ".", dirs_exist_ok=True)
        return sqlite

    return opened


def half_marks(office, exams, options=""):
    for exam in exams:
        office.run(f"set-standard --exam {exam} --pass-mark 50% {options}")


def lines(office, papers):
    found = office.json(f"classify {papers}")["candidates"]
    return {each["candidate"]: (each["marks"], each["outcome"]) for each in found}


@pytest.fixture
def two_papers(office):
    marks_of_20(office, "A", "2026-06-01", ann=5, bob=5, cat=19)
    marks_of_20(office, "B", "2026-06-02", ann=5, bob=6, cat=18)
    half_marks(office, "AB")
    one_component(office, ["A", "B"])
    return office


def test_undoing_gives_no_follow_up_to_someone_who_was_never_deferred(office):
    marks_of_20(office, "A", "2026-06-01", ann=10, bob=2, cat=19, dan=18)
    half_marks(office, "A", "--policy defer")
    marks_of_20(office, "MORE", "2026-06-20", ann=12, bob=19)
    half_marks(office, ["MORE"])
    one_component(office, ["A"], 'follow_up = "MORE"')
    office.run(f"publish --assessment {OF}")
    for change in ("--set-aside", "--undo"):
        office.run(f"adjust --exam MORE --candidate bob {change} --reason x")
    office.run(f"publish --assessment {OF} --reason x")
    assert overall(office)["bob"] == (10, "fail")


def test_a_later_paper_takes_nothing_from_a_published_resit(two_papers):
    two_papers.run(f"publish --assessment {OF}")
    marks_of_20(two_papers, "A", "2026-08-01 --resit", ann=4)
    marks_of_20(two_papers, "B", "2026-08-15 --resit", ann=12)
    two_papers.run(f"publish --assessment {OF} --reason August")
    marks_of_20(two_papers, "A", "2026-08-25 --resit", ann=13)
    publish = f"publish --assessment {OF} --reason next"
    assert "missing-paper: A, cohort C (resit, 2026-08-25)" in two_papers.refused(publish)
    two_papers.run(f"{publish} --accept missing-paper")
    assert overall(two_papers)["ann"] == (40, "fail")
    two_papers.run(f"decide {OF} --candidate bob --outcome deferred --reason ill")
    (check,) = two_papers.json(publish)["checks"]
    assert (check["code"], check["accepted"]) == ("missing-paper", True)


def test_an_appeal_publishes_nothing_from_a_file_that_was_replaced(case):
    office = case("stale-paper-edition")
    office.run("add-cohort Y pa.csv --exam PA --date 2026-06-01")
    office.run("add-cohort Y pb-wrong.csv --exam PB --date 2026-06-02")
    half_marks(office, ["PA", "PB"])
    office.run("publish --exam PA --exam PB")
    office.run("add-cohort Y pb-right.csv --exam PB --replace --reason wrong")
    appeal = "adjust --exam PA --candidate ann --item PA-1 --marks 1 --reason appeal"
    assert "Publish those changes first" in office.refused(appeal)
    office.run("publish --exam PB --reason right")
    office.run(appeal)
    assert lines(office, "--exam PA")["ann"] == (6, "fail")


def test_an_appeal_moves_nobody_elses_follow_up(case):
    office = case("appeal-moves-another")
    office.run("add-cohort Y pa.csv --exam PA --date 2026-06-01")
    half_marks(office, ["PA"], "--policy defer")
    office.run("add-cohort Y resit.csv --exam PA --resit --date 2026-07-01")
    office.run("add-cohort Y fu.csv --exam FU --date 2026-08-01")
    half_marks(office, ["FU"])
    office.run("add-assessment Finals rules.toml")
    office.run("publish --assessment Finals --cohort Y")
    office.run(
        "adjust --exam PA --date 2026-06-01 --candidate ann --item PA-1 --marks 1 --reason x"
    )
    office.run("publish --assessment Finals --cohort Y --reason appeal")
    bob = by("candidate", office.json("results Finals --cohort Y")["candidates"])["bob"]
    assert (bob["outcome"], bob["components"][0]["each_attempt"][-1]["marks"]) == ("fail", 8)


def test_two_people_may_resit_on_different_days(two_papers):
    marks_of_20(two_papers, "A", "2026-08-01 --resit", ann=15)
    marks_of_20(two_papers, "A", "2026-08-02 --resit", bob=16)
    marks_of_20(two_papers, "B", "2026-08-08 --resit", ann=14)
    marks_of_20(two_papers, "B", "2026-08-09 --resit", bob=17)
    assert overall(two_papers) == {"ann": (50, "pass"), "bob": (50, "pass"), "cat": (92.5, "pass")}


def test_papers_that_many_missed_are_one_exam_to_every_command(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=10, bob=2, cat=19, dan=18)
    marks_of_20(sqlite, "B", "2026-06-02", ann=10, bob=20)
    half_marks(sqlite, "AB", "--policy defer")
    one_component(sqlite, ["A", "B"])
    assert overall(sqlite)["ann"] == (50, "deferred")
    assert lines(sqlite, "--exam A --exam B")["ann"] == (20, "deferred")


def test_feedback_on_one_paper_gives_the_result_of_its_round(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=8, bob=5, cat=19)
    marks_of_20(sqlite, "B", "2026-06-02", ann=16, bob=6, cat=18)
    half_marks(sqlite, "AB")
    one_component(sqlite, ["A", "B"])
    sqlite.run(f"publish --assessment {OF}")
    sqlite.run("feedback --exam A --output feedback")
    page = Path("feedback/ann.html").read_text()
    assert "You have passed" in page
    assert "Published results, edition 1" in page


def test_history_gives_a_published_result_with_its_own_marks(case):
    office = case("history-mixes-editions")
    office.run("add-cohort Y first.csv --exam PA --date 2026-06-01")
    half_marks(office, ["PA"])
    office.run("publish --exam PA")
    office.run("add-cohort Y second.csv --exam PA --replace --reason rescanned")
    history = office.json("history candidate bob")
    assert [(row["marks"], row["outcome"]) for row in history["sittings"]] == [(9, "pass")]
    assert "have changed since" in history["notes"][0]


@pytest.mark.parametrize("second", ["resit", "follow-up"])
def test_the_only_candidate_can_be_set_aside(case, second):
    office = case("cannot-set-aside")
    if second == "resit":
        office.run("add-cohort Y pa.csv --exam PA --date 2026-06-01")
        half_marks(office, ["PA"])
        office.run("add-cohort Y resit.csv --exam PA --resit --date 2026-08-01")
        published = corrected = "--exam PA --resit"
    else:
        office.run("add-cohort Z pd.csv --exam PD --date 2026-06-01")
        half_marks(office, ["PD"], "--policy defer")
        office.run("add-cohort Z fu.csv --exam FU --date 2026-07-01")
        half_marks(office, ["FU"])
        published, corrected = "--exam PD --exam FU", "--exam PD"
    office.run(f"publish {published}")
    office.run(
        f"adjust {corrected} --candidate ann --set-aside --revoke-passes --reason misconduct"
    )
    assert lines(office, published) == {}
    for command in (
        *("verify", "status", "history cohorts", "history items", "report --output bank.html"),
        *(f"report {published} --output r.{suffix}" for suffix in ("html", "xlsx")),
        f"feedback {published} --output pages",
    ):
        office.run(command)
    office.run(f"adjust {corrected} --candidate ann --undo --reason cleared")
    assert lines(office, published)["ann"][1] == "pass"


def test_an_attempt_keeps_its_number_when_it_is_made_void(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=5, bob=15, cat=19)
    half_marks(sqlite, "A")
    marks_of_20(sqlite, "A", "2026-08-01 --resit", ann=15)
    one_component(sqlite, ["A"])
    void = f"decide {OF} --candidate ann --void K --attempt 1 --reason ill"
    sqlite.run(void)
    assert "already void" in sqlite.refused(void)
    assert overall(sqlite)["ann"] == (75, "pass")


@pytest.mark.parametrize("flag", ["", "--resit"])
def test_the_rules_own_resit_paper_is_never_history(case, flag):
    office = case("resit-taken-for-a-first-sit")
    office.run("add-items items.csv")
    for exam in "PRN":
        office.run(f"add-exam {exam} {exam}.csv --series Y5")
    half_marks(office, "PR")
    office.run("add-assessment F rules.toml")
    office.run("add-cohort 2026 first.csv --exam P --date 2026-05-01")
    before = office.json("set-standard --exam N --reason few --dry-run")["pass_mark"]
    office.run(f"add-cohort 2026 resit.csv --exam R --date 2026-07-01 {flag}")
    assert office.json("set-standard --exam N --reason few")["pass_mark"] == before


def test_an_edition_shows_its_own_rules_and_that_there_is_a_later_one(two_papers):
    two_papers.run(f"publish --assessment {OF}")
    one_component(two_papers, ["A", "B"], "[grades]\nMerit = 70", "--reason agreed")
    two_papers.run(f"publish --assessment {OF} --reason grades")
    first = two_papers.json(f"results {OF} --edition 1")
    assert (first["rules"]["grades"], results(two_papers)["cat"]["grade"]) == ([], "Merit")
    assert "edition 2" in " ".join(first["notes"])


def upgraded(restore, name):
    """Version 0.2.0 stored each of these banks, with the fault that it is named for."""
    office = restore(f"faults/{name}")
    office.run("upgrade")
    office.run("verify")
    return office


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("undo-gives-a-pass", "decides bob, whom that round never referred"),
        ("appeal-moves-another", "decides bob, whom that round never referred"),
        ("published-resit-vanishes", "(resit, 2026-08-15) counts both in round 2"),
        ("resit-taken-for-a-first-sit", "The pass mark of N took a resit paper for a first sit"),
        ("stale-paper-edition", "changed since published"),
    ],
)
def test_status_lists_what_an_older_version_got_wrong(restore, name, listed):
    assert listed in upgraded(restore, name).run("status")


def test_a_wrong_published_pass_stands_until_a_person_settles_it(restore):
    office = upgraded(restore, "undo-gives-a-pass")
    both = "--exam A --exam MORE"
    assert lines(office, both)["bob"] == (21, "pass")
    assert "published pass of A + MORE: bob" in office.refused(f"publish {both} --reason x")
    office.run(f"publish {both} --revoke-passes --reason 'never deferred'")
    assert list(lines(office, both)) == ["ann"]
    assert office.json("status")["unsettled"] == []


def test_a_resit_that_was_paired_anew_is_settled_by_set_round(restore):
    office = upgraded(restore, "published-resit-vanishes")
    assert overall(office)["ann"] == (50, "pass")
    office.run("set-round --exam A --exam B --on 2026-08-01 --on 2026-08-15 --reason paired")
    office.run(f"publish --assessment {OF} --revoke-passes --accept missing-paper --reason paired")
    assert overall(office)["ann"] == (40, "fail")
    assert office.json("status")["unsettled"] == []
    office.run("verify")


def test_the_boards_ruling_comes_before_a_kept_pass(two_papers):
    two_papers.run(f"decide {OF} --candidate ann --outcome pass --reason merciful")
    two_papers.run(f"publish --assessment {OF}")
    two_papers.run(f"decide {OF} --candidate ann --undo --reason mistaken")
    two_papers.run(f"publish --assessment {OF} --keep-passes --reason announced")
    ann = results(two_papers)["ann"]
    assert (ann["outcome"], ann["grade"], ann["pass_kept"]) == ("pass", "Pass", True)
    two_papers.run(f"decide {OF} --candidate ann --outcome fail --reason misconduct")
    assert results(two_papers, "--draft")["ann"]["outcome"] == "fail"


def test_a_pass_in_one_paper_is_not_kept_as_a_pass_in_two(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=10, bob=19)
    marks_of_20(sqlite, "B", "2026-06-02", ann=0, bob=18)
    half_marks(sqlite, "AB")
    sqlite.run("publish --exam A")
    both = "publish --exam A --exam B --reason together"
    assert "overruled by the board: ann" in sqlite.refused(f"{both} --keep-passes")
    assert sqlite.json(f"{both} --revoke-passes")["edition"]["number"] == 2
    for papers in ("--exam A", "--exam B", "--exam A --exam B"):
        assert lines(sqlite, f"{papers} --edition 2")["ann"] == (10, "fail")
        assert lines(sqlite, f"{papers} --edition 1")["ann"] == (10, "pass")


@pytest.fixture
def published_apart(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=8, bob=11, cat=19)
    half_marks(sqlite, "A", "--policy defer")
    marks_of_20(sqlite, "MORE", "2026-06-20", ann=10, bob=15)
    half_marks(sqlite, ["MORE"])
    for exam in ("A", "MORE"):
        sqlite.run(f"publish --exam {exam}")
    sqlite.run("set-round --exam A --follow-up MORE --reason 'it was the follow-up'")
    return sqlite


def test_a_paper_that_becomes_a_follow_up_loses_no_pass_unasked(published_apart):
    office = published_apart
    assert office.json("history candidate ann")["sittings"][-1]["outcome"] == "pass"
    assert "1 published pass of MORE: ann" in office.refused("publish --exam A")
    office.run("publish --exam A --revoke-passes")
    assert office.json("history candidate ann")["sittings"][-1]["outcome"] == "fail"


def test_rules_that_leave_out_a_follow_up_fail_a_check(published_apart):
    published_apart.run("publish --exam A --revoke-passes")
    one_component(published_apart, ["A"])
    assert "the rules do not name it" in published_apart.refused(f"publish --assessment {OF}")


def test_papers_that_the_rules_split_say_that_their_published_result_stands(two_papers):
    two_papers.run(f"publish --assessment {OF}")
    second = '[[component]]\nname = "L"\nweight = 1\nexams = ["B"]'
    one_component(two_papers, ["A"], second, "--reason agreed")
    assert "stands until these results are" in two_papers.run("classify --exam B")
    assert lines(two_papers, "--exam B --edition 1")["cat"] == (37, "pass")


def test_rules_that_are_changed_and_changed_back_put_no_pass_at_stake(two_papers):
    marks_of_20(two_papers, "O", "2026-06-03", ann=15, bob=16, cat=3)
    half_marks(two_papers, "O")

    def rules(first, second):
        other = f'[[component]]\nname = "L"\nweight = 1\nexams = {list(second)}'
        one_component(two_papers, list(first), other, "--reason agreed")

    rules("AB", "O")
    two_papers.run("set-standard --exam A --pass-mark 5% --replace --reason x")
    two_papers.run(f"publish --assessment {OF}")
    two_papers.run("adjust --exam A --candidate bob --item 1 --marks 0 --keep-passes --reason x")
    rules("A", "BO")
    rules("AB", "O")
    assert lines(two_papers, "--exam A")["bob"] == (10, "pass")
    two_papers.run(f"publish --assessment {OF} --reason x")
    assert results(two_papers)["bob"]["outcome"] == "pass"
    two_papers.run("verify")


@pytest.fixture
def followed(sqlite):
    """Bob has a published pass with 21 of 40, though he has under half of the follow-up."""
    marks_of_20(sqlite, "A", "2026-06-01", ann=2, bob=12, cat=19)
    half_marks(sqlite, "A", "--policy defer")
    marks_of_20(sqlite, "MORE", "2026-06-20", bob=9)
    half_marks(sqlite, ["MORE"])
    sqlite.run("publish --exam A --exam MORE")
    return sqlite


def test_a_published_follow_up_is_not_detached_unasked(followed):
    assert "--reason" in followed.refused("set-round --exam MORE")
    followed.run("set-round --exam MORE --reason apart")
    assert followed.json("history candidate bob")["sittings"][-1]["outcome"] == "pass"
    followed.run("publish --exam MORE")
    assert "1 published pass of A + MORE: bob" in followed.refused("publish --exam A")
    assert "taken away: bob" in followed.run("publish --exam A --revoke-passes")
    followed.run("verify")


def test_a_wrongly_named_follow_up_can_be_changed(followed):
    marks_of_20(followed, "RIGHT", "2026-06-21", bob=14)
    half_marks(followed, ["RIGHT"])
    followed.run("set-round --exam A --follow-up RIGHT --reason wrong")
    followed.run("publish --exam A")
    assert lines(followed, "--exam RIGHT") == {"bob": (26, "pass")}
    followed.run("verify")


def test_a_follow_up_that_the_rules_make_a_resit_counts_once(followed):
    one_component(followed, ["A"], 'resits = ["MORE"]', "--reason agreed")
    publish = f"publish --assessment {OF} --reason x"
    assert "published pass of A + MORE: bob" in followed.refused(publish)
    assert followed.json(f"{publish} --revoke-passes")["checks"] == []
    assert overall(followed)["bob"] == (60, "fail")
    followed.run("verify")


@pytest.mark.parametrize(
    ("papers", "lost"), [("--exam A", "of A + B: cat"), ("--exam A --exam B", "of A: bob")]
)
def test_a_paper_that_was_published_twice_is_settled_with_no_pass_lost_unasked(
    restore, papers, lost
):
    """Bob passed A, and failed A with B. Cat failed A, and passed the two."""
    office = upgraded(restore, "published-twice")
    assert "counts both in" in office.run("status")
    office.run(f"set-round {papers} --reason settled")
    assert lost in office.refused(f"publish {papers} --reason settled")
    office.run(f"publish {papers} --revoke-passes --reason settled")
    assert office.json(f"publish {papers}")["already_published"]
    office.run("verify")


def test_the_rules_can_name_another_follow_up_and_then_the_first_again(followed):
    marks_of_20(followed, "RIGHT", "2026-06-21", bob=2)
    half_marks(followed, ["RIGHT"])
    publish = f"publish --assessment {OF} --keep-passes --reason x"
    for follow_up, score in (("MORE", 52.5), ("RIGHT", 35), ("MORE", 52.5)):
        one_component(followed, ["A"], f'follow_up = "{follow_up}"', "--reason agreed")
        assert followed.json(publish)["checks"] == []
        assert overall(followed)["bob"] == (score, "pass")
    followed.run("verify")


def test_a_refusal_names_every_pass_at_stake_and_both_answers_keep_what_they_can(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=18, bob=8, cat=10)
    marks_of_20(sqlite, "B", "2026-06-02", ann=8, bob=17, cat=10)
    half_marks(sqlite, "AB")
    one_component(sqlite, ["A", "B"])
    publish = f"publish --assessment {OF} --reason x"
    sqlite.run(publish)
    second = '[[component]]\nname = "L"\nweight = 1\nexams = ["B"]'
    one_component(sqlite, ["A"], second, "--reason agreed")
    assert "2 published passes of F: ann and bob" in sqlite.refused(publish)
    sqlite.run(f"decide {OF} --candidate bob --outcome deferred --reason misconduct")
    assert "overruled by the board: bob" in sqlite.refused(f"{publish} --keep-passes")
    sqlite.run(f"{publish} --keep-passes --revoke-passes")
    assert [own["outcome"] for own in results(sqlite).values()] == ["pass", "deferred", "pass"]


def test_publishing_the_first_paper_shows_what_changes_at_the_follow_up(followed):
    marks_of_20(followed, "MORE", "2026-06-20 --replace --reason rescanned", bob=3)
    (bob,) = followed.json("publish --exam A --revoke-passes --reason rescanned")["changes"]
    assert (bob["outcome_before"], bob["outcome_after"]) == ("pass", "fail")


@pytest.fixture
def two_components(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=18, bob=10, cat=12)
    marks_of_20(sqlite, "B", "2026-06-02", ann=15, bob=17, cat=11)
    half_marks(sqlite, "AB")
    one_component(sqlite, ["A"], '[[component]]\nname = "L"\nweight = 1\nexams = ["B"]')
    sqlite.run(f"publish --assessment {OF}")
    return sqlite


def test_no_pass_is_kept_for_someone_who_now_lacks_a_component(two_components):
    office, publish = two_components, f"publish --assessment {OF} --reason x --keep-passes"
    office.run("adjust --exam B --candidate ann --set-aside --revoke-passes --reason misconduct")
    assert "has no result now" in office.refused(publish)
    office.run(f"{publish} --revoke-passes")
    assert results(office)["ann"]["outcome"] == "incomplete"
    office.run("verify")


def test_a_refusal_names_the_kept_passes_that_revoking_would_end_too(two_components):
    office = two_components
    for pass_mark, answer in (("55%", "--keep-passes"), ("65%", None)):
        office.run(f"set-standard --exam A --pass-mark {pass_mark} --replace --reason agreed")
        if answer:
            office.run(f"publish --exam A {answer} --reason agreed")
    assert "passes kept before: bob" in office.refused("publish --exam A --reason agreed")


def test_a_fail_names_its_attempt_as_the_steps_do(sqlite):
    for month, marks in (("06-01", 4), ("08-01 --resit", 15), ("12-01 --resit", 6)):
        marks_of_20(sqlite, "A", f"2026-{month}", ann=marks)
    half_marks(sqlite, "A")
    one_component(sqlite, ["A"])
    sqlite.run(f"decide {OF} --candidate ann --void K --attempt 2 --reason misconduct")
    assert results(sqlite)["ann"]["reasons"] == ["K (attempt 3): below the pass mark"]


def test_a_pass_that_was_revoked_by_regrouping_leaves_the_history(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=18, bob=8)
    marks_of_20(sqlite, "B", "2026-06-02", ann=18, bob=17)
    half_marks(sqlite, "AB")
    sqlite.run("publish --exam A --exam B")
    sqlite.run("set-round --exam A --reason alone")
    sqlite.run("publish --exam A --revoke-passes --reason alone")
    found = sqlite.json("history candidate bob")["sittings"]
    assert [each["decided_on"] for each in found] == ["A", "B"]


def test_replacing_marks_names_the_people_and_the_corrections_that_go(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=18, bob=8, cat=9)
    sqlite.run("adjust --exam A --candidate bob --set-aside --reason misconduct")
    file = save(
        "again.csv",
        [["candidate", *sqlite.marks("A")[0][1:]], ["ann", *[1] * 20], ["bob", *[0] * 20]],
    )
    said = sqlite.run(f"add-cohort C {file} --exam A --replace --reason rescanned")
    assert "did not carry over: Set candidate bob aside" in said
    assert "have none in this file: cat" in said


def test_a_published_resit_is_checked_against_a_later_correction_of_the_first_sit(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=18, bob=8)
    marks_of_20(sqlite, "A", "2026-08-01 --resit", bob=9)
    half_marks(sqlite, "A")
    one_component(sqlite, ["A"])
    for which in ("", "--resit"):
        sqlite.run(f"publish --exam A {which}")
    assert "still counts as it was" in sqlite.run("adjust --exam A --item 20 --drop --reason x")
    assert "uncorrected-item" in sqlite.refused(f"publish --assessment {OF}")


def test_one_resitter_may_have_the_same_total_on_two_papers(sqlite):
    right = [1] * 25 + [0] * 15
    sqlite.add("A", [right], cohort="C")
    sqlite.add("B", [right[::-1]], cohort="C", items=range(40, 80))
    file = save_marks("same.csv", [right], items=range(80, 120))
    add = f"add-cohort C {file} --exam D --date 2025"
    assert "already has these results" in sqlite.refused(add)
    sqlite.run(f"{add} --overrule --reason checked")


def component(name, exams, resits="[]"):
    return f'[[component]]\nname = "{name}"\nexams = {exams}\nresits = {resits}\nweight = 1\n'


def two_years_that_share_exams(office, fourth, fifth):
    for exam in ("T1", "T2", "T3", "CW4", "CW5"):
        office.run(f"add-exam {exam} --out-of 100")
        office.run(f"set-standard --exam {exam} --pass-mark 50%")
    for name, rules in {"Y5": fifth, "Y4": fourth}.items():
        office.run(f"add-assessment {name}", write("r.toml", f"resit_cap = 50\n{rules}"))


def marked(exam, mark):
    month = {"CW4": 1, "T1": 2, "T2": 5, "T3": 5}[exam]
    file = write("m.csv", f"candidate,mark\na,{mark}")
    return f"add-cohort C {file} --exam {exam} --date 2026-0{month}-01"


@pytest.mark.parametrize("order", [("CW4", "T1", "T2", "T3"), ("T1", "T2", "T3", "CW4")])
@pytest.mark.parametrize(
    ("fourth", "scores"),
    [
        (component("A", '["T1"]') + component("B", '["T2", "T3"]'), [40, 65, 80]),
        (component("A", '["T1"]', '[["T2", "T3"]]'), [50, 80]),
        (component("A", '["T1", "T2"]') + component("B", '["T3"]'), [42.5, 85, 80]),
    ],
)
def test_another_years_rules_do_not_group_a_cohorts_papers(sqlite, order, fourth, scores):
    fifth = component("A", '["T1"]', '["T2"]') + component("CW", '["CW5"]')
    two_years_that_share_exams(sqlite, fourth + component("CW", '["CW4"]'), fifth)
    for exam in order:
        sqlite.run(marked(exam, {"CW4": 80, "T1": 40, "T2": 45, "T3": 85}[exam]))
    (result,) = sqlite.json("results Y4 --cohort C")["candidates"]
    assert [part["scaled"] for part in result["components"]] == scores
    sqlite.run("publish --assessment Y4 --cohort C")
    assert {exam["stage"] for exam in sqlite.json("status")["exams"] if exam["cohort"]} == {
        "published"
    }


def test_an_exam_that_would_be_a_cohorts_first_sit_and_its_resit_is_refused(sqlite):
    fourth = component("A", '["CW4"]') + component("B", '["T2"]')
    two_years_that_share_exams(sqlite, fourth, component("A", '["T1"]', '["T2"]'))
    sqlite.run(marked("CW4", 60))
    sqlite.run(marked("T1", 40))
    assert "both a resit of A in Y5 and the first sit of B in Y4" in sqlite.refused(
        marked("T2", 60)
    )


def test_one_years_resit_does_not_count_in_the_same_cohorts_next_year(sqlite):
    two_years_that_share_exams(
        sqlite, component("A", '["CW4"]', '["T1"]'), component("A", '["T2"]', '["T1"]')
    )
    sqlite.run(marked("CW4", 40))
    sqlite.run(marked("T1", 60))
    assert "both a resit of A in Y5 and a resit of A in Y4" in sqlite.refused(marked("T2", 30))
    sqlite.run(
        "add-assessment Y5 --reason copied", write("r.toml", component("A", '["T2"]', '["T3"]'))
    )
    sqlite.run(marked("T2", 30))
    assert sqlite.json("results Y5 --cohort C")["candidates"][0]["outcome"] == "fail"


def test_a_resit_that_no_rules_name_is_said_to_count_in_none(sqlite):
    two_years_that_share_exams(sqlite, component("A", '["CW4"]'), component("A", '["CW5"]'))
    sqlite.run(marked("CW4", 40))
    assert "counts in no assessment" in sqlite.run(marked("T1", 60), "--resit")


def test_last_years_sign_off_does_not_pass_the_same_cohort_unasked(sqlite):
    sqlite.run("add-exam PROF --sign-off")
    signed = component("Prof", '["PROF"]').replace("weight = 1", "weight = 0")
    two_years_that_share_exams(
        sqlite, component("A", '["CW4"]') + signed, component("A", '["CW5"]') + signed
    )
    sqlite.run(marked("CW4", 60))
    sqlite.run(
        "add-cohort C --exam PROF --date 2026-01-05", write("p.csv", "candidate,Signed off\na,Yes")
    )
    sqlite.run("publish --assessment Y4 --cohort C")
    sqlite.run("add-cohort C --exam CW5 --date 2026-12-20", write("m.csv", "candidate,mark\na,70"))
    assert "this cohort's sign-off in Y4" in sqlite.refused("publish --assessment Y5 --cohort C")
    sqlite.run("publish --assessment Y5 --cohort C --accept not-sat --reason 'Once is enough'")
