"""Commissioning, review, an online panel and the external examiner."""

import datetime as dt
import re
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from office import difficulties, item_ids, rasch, save, write
from staffroom import SOON, hidden_in, words_of

from itembank import Bank


def staffed(site):
    roles = {"officer": "officer", "author": "author", "first": "reviewer", "second": "reviewer"}
    return SimpleNamespace(**{name: site.member(name, role) for name, role in roles.items()})


def assign(staff, item, *reviewers):
    people = [each.email for each in reviewers]
    return staff.officer.send("/staff/reviewers", item=item, people=people, due=SOON)


def review(reviewer, item, verdict, comment="", form=None):
    return reviewer.send(f"/work/review/give?item={item}", form, verdict=verdict, comment=comment)


def keyed_paper(office, exam="E", marks=(1, 1, 2)):
    rows = [
        (item, f"Why {item}?", "Yes", "No", "A", m)
        for item, m in zip(item_ids(3), marks, strict=True)
    ]
    office.run(
        f"add-exam {exam}", save("e.csv", [("item", "stem", "A", "B", "key", "max_marks"), *rows])
    )


def test_an_item_goes_from_a_shortage_through_two_reviews_into_the_bank(office, share):
    staff = staffed(share(office))
    office.run("add-items", write("i.csv", "item,topic,Task\nH,Heart,Diagnosis\n"))
    blueprint = {"blueprint": "topic,Task,items\nHeart,Diagnosis,2\n", "papers": 2}
    assert "3 items short" in staff.officer.send("/staff/shortages", **blueprint)
    asked = {"people": staff.author.email, "cell": "topic=Heart\nTask=Diagnosis", "due": SOON}
    staff.officer.send("/staff/ask", items=1, **asked)
    assert "2 items short" in staff.officer.send("/staff/shortages", **blueprint)
    assert "0 of 1 item sent" in staff.author.reads("/")

    item = staff.author.write("Is it?", "/work/item/new?request=1")
    assert "Needs a reviewer" in staff.officer.reads("/")
    assign(staff, item, staff.first, staff.second)
    opened_before = staff.second.get("/work/review/give", item=item)
    assert "Say what" in review(staff.first, item, "return")
    review(staff.first, item, "return", "Too vague")
    for waiting in (
        staff.second.reads("/work/review", item=item),
        staff.author.reads("/work/item", item=item),
    ):
        assert "Too vague" not in waiting
    said = review(staff.second, item, "approve", "Fine", opened_before)
    assert all(words in said for words in ("gone back", "Too vague"))
    assert "Too vague" in staff.author.reads("/work/item", item=item)

    staff.author.write("Is it so?", f"/work/item/edit?item={item}")
    assert "Is it so?" not in staff.first.reads("/work/review", item=item)
    assign(staff, item, staff.first)
    assert "now in the bank" in review(staff.first, item, "approve")
    stored = office.json("show-item", item)
    assert (stored["status"], stored["stem"], stored["topic"]) == ("active", "Is it so?", "Heart")
    assert stored["fields"] == {"Author": staff.author.email, "Task": "Diagnosis"}
    assert "2 items short" in staff.officer.send("/staff/shortages", **blueprint)
    done = [
        (e["by"].partition("@")[0], e["action"])
        for e in office.json(f"log --item {item}")["entries"]
    ]
    assert (done[0], done[-1]) == (("author", "write-item"), ("first", "approve-item"))


def test_nobody_approves_their_own_by_any_way(sqlite, share):
    staff = staffed(share(sqlite))
    item = staff.officer.write("Mine?")
    assert "cannot review it" in assign(staff, item, staff.officer)
    assert "is your own" in staff.officer.send("/items/approve", item=item)
    assert "still a user" in staff.officer.send("/staff/give", item=item, author=staff.author.email)
    staff.officer.send("/items/retire", item=item, reason="round")
    assert "a draft again" in staff.officer.send("/items/release", item=item, reason="about")
    assert sqlite.json("show-item", item)["status"] == "draft"


def test_an_item_that_is_handed_on_is_still_its_writers_own(sqlite, share):
    staff = staffed(share(sqlite))
    item = staff.officer.write("Mine?")
    sqlite.run("approve-item", item)
    staff.officer.send("/staff/give", item=item, author=staff.author.email)
    sqlite.run("add-items", write("s.csv", f"item,status\n{item},draft"))
    assert "cannot review it" in assign(staff, item, staff.officer)
    assert "is your own" in staff.officer.send("/items/approve", item=item)


def test_a_retired_item_waits_for_nobody(sqlite, share):
    staff = staffed(share(sqlite))
    item = staff.author.write("Mine?", ready=False)
    sqlite.run("retire-item", item, "--reason", "old")
    home = staff.author.reads("/work")
    assert "Nothing is waiting" in home
    assert "Set aside" in home
    assert "set it aside" in staff.author.reads("/work/item", item=item)
    sqlite.run("release-item", item, "--reason", "new")
    assert "Waiting for you: 1." in staff.author.reads("/work")


def test_an_author_changes_only_a_draft_and_only_its_question(sqlite, share):
    staff = staffed(share(sqlite))
    forged = {"tags": "mine", "field": "Author=other", "item": "X", "draft": ""}
    item = staff.author.write("First?", ready=False, **forged)
    stored = sqlite.json("show-item", item)
    assert (stored["status"], stored["tags"], stored["author"]) == ("draft", [], staff.author.email)
    assert "Still with an author" in sqlite.refused(
        "add-exam E", save("e.csv", [("item",), (item,)])
    )
    form = staff.author.get("/work/item/edit", item=item)
    staff.author.send(f"/work/item/send?item={item}")
    assert "left your hands" in staff.author.send(
        f"/work/item/edit?item={item}", form, stem="Second?"
    )
    assert sqlite.json("show-item", item)["stem"] == "First?"
    unkeyed = {"stem": "Which?", "option.A": "Yes", "option.B": "No", "ready": "on"}
    assert "not ready for review" in staff.author.send("/work/item/new", **unkeyed)


def test_an_author_is_told_nothing_of_other_items_or_of_unpublished_results(sqlite, share):
    staff = staffed(share(sqlite))
    keyed_paper(sqlite, marks=(1, 1, 1))
    assert "item-a" not in staff.author.send("/work/item/new", stem="Why item-b?")
    staff.officer.send("/staff/give", item="item-a", author=staff.author.email)
    before = staff.author.reads("/work/item", item="item-a")
    sqlite.add("E", [[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 1]], date=dt.date.today())
    assert staff.author.reads("/work/item", item="item-a") == before
    sqlite.run("set-standard --exam E --pass-mark 50%")
    assert staff.author.reads("/work/item", item="item-a") == before
    sqlite.run("publish --exam E")
    assert "4 responses 75% of its marks" in staff.author.reads("/work/item", item="item-a")
    late = save("late.csv", [("candidate", *item_ids(3)), ("late", 0, 1, 1)])
    sqlite.run(f"add-cohort E {late} --exam E --date {dt.date.today()} --append --reason late")
    assert staff.author.reads("/work/item", item="item-a") == before
    sqlite.run("publish --exam E --accept all --reason late")
    assert "5 responses 60% of its marks" in staff.author.reads("/work/item", item="item-a")
    sqlite.run("adjust --exam E --candidate late --set-aside --revoke-passes --reason ill")
    assert "4 responses 75% of its marks" in staff.author.reads("/work/item", item="item-a")


def test_a_review_of_a_wording_that_has_since_changed_is_not_taken(sqlite, share):
    staff = staffed(share(sqlite))
    assign(staff, item := staff.author.write("Old?"), staff.first)
    form = staff.first.get("/work/review/give", item=item)
    sqlite.run(f"edit-item {item} --stem New?")
    assert "changed after you began" in review(staff.first, item, "approve", form=form)
    assert sqlite.json("show-item", item)["status"] == "draft"


def test_an_approval_lapses_if_the_question_changes_during_its_review(sqlite, share):
    staff = staffed(share(sqlite))
    assign(staff, item := staff.author.write("Old?"), staff.first, staff.second)
    review(staff.first, item, "approve")
    sqlite.run(f"edit-item {item} --key B")
    assert "yet to give theirs" in review(staff.second, item, "approve")
    assert "now in the bank" in review(staff.first, item, "approve")


def last_entry(office):
    return office.sql("select max(id) from log")[0][0]


def test_undoing_a_change_or_an_approval_follows_the_rules_of_review(sqlite, share):
    staff = staffed(share(sqlite))
    assign(staff, item := staff.officer.write("Old?"), staff.first, staff.second)
    sqlite.run(f"edit-item {item} --key B")
    edit = last_entry(sqlite)
    review(staff.first, item, "approve")
    sqlite.run(f"undo-edit {edit}")
    assert "yet to give theirs" in review(staff.second, item, "approve")
    assert "now in the bank" in review(staff.first, item, "approve")
    sqlite.run(f"undo-edit {last_entry(sqlite)}")
    assert "is your own" in staff.officer.send("/items/approve", item=item)


def test_a_seat_on_a_panel_ends_with_the_judges_last_day(sqlite, share):
    site = share(sqlite)
    sqlite.exam("E", [1])
    officer, judges = site.member("officer", "officer"), [site.member(n, "judge") for n in "ab"]
    site.invite("a", f"judge --until {SOON}")
    officer.send("/exams/panel/open?exam=E", people=[each.email for each in judges], due=SOON)
    site.invite("b", f"judge --until {SOON}")
    users = [user for user in sqlite.json("list-users")["users"] if user["email"] != officer.email]
    assert [grant["until"] for user in users for grant in user["grants"]] == [str(SOON)] * 4


@pytest.mark.parametrize("change", ["--max-marks 3", "--stem 'Another thing?' --rewritten"])
def test_a_rating_is_of_the_question_and_the_marks_that_the_judge_saw(sqlite, share, change):
    site = share(sqlite)
    keyed_paper(sqlite, marks=(1, 1, 1))
    sqlite.run("edit-item item-b --stem 'How so?'")
    before_the_panel = last_entry(sqlite)
    officer, judges = site.member("officer", "officer"), [site.member(n, "judge") for n in "ab"]
    opening = {"people": [each.email for each in judges], "due": SOON}
    officer.send("/exams/panel/open?exam=E", **opening)
    for judge, number in product(judges, (1, 2, 3)):
        judge.rate("E", number, 60, "A")
    officer.send("/exams/panel/close?exam=E")
    assert "put to judges since" in sqlite.refused(f"undo-edit {before_the_panel}")
    assert "has been put to judges" in sqlite.refused("edit-item item-a --stem 'Another thing?'")
    sqlite.run("edit-item item-c --stem 'And why is that?' --same-items")
    sqlite.run(f"edit-item item-a {change}")
    assert "ratings of item-a:" in sqlite.refused("set-standard --exam E --method angoff")
    officer.send("/exams/panel/open?exam=E", **opening)
    assert "Fewer than 2 judges" in officer.send("/exams/panel/close?exam=E")
    for judge in judges:
        judge.rate("E", 1, 60, "A")
    officer.send("/exams/panel/close?exam=E")
    assert sqlite.json("set-standard --exam E --method angoff")["pass_mark"] == pytest.approx(0.6)


def test_a_judge_who_has_finished_counts_even_once_removed(sqlite, share):
    site = share(sqlite)
    sqlite.exam("E", [1])
    officer, judges = site.member("officer", "officer"), [site.member(n, "judge") for n in "abc"]
    officer.send("/exams/panel/open?exam=E", people=[each.email for each in judges], due=SOON)
    for judge, rating in zip(judges, (40, 60, 95), strict=True):
        judge.rate("E", 1, rating)
    sqlite.run("remove-user", judges[-1].email)
    assert "65.0% round 1, from 3 judges" in officer.send("/exams/panel/close?exam=E")


def test_a_grant_of_papers_does_not_follow_the_rules_into_next_year(sqlite, share):
    site, rules = share(sqlite), '[[component]]\nname="K"\nexams="{}"\nweight=1'
    sqlite.classify(rasch(12, difficulties(10)))
    sqlite.run("add-assessment F", write("f.toml", rules.format("E")))
    sqlite.run("publish --assessment F --cohort C")
    early = site.member("early", "board --assessment F --cohort C --papers")
    sqlite.run("add-exam NEXT --like E")
    sqlite.run("add-assessment F --reason next", write("f.toml", rules.format("NEXT")))
    for member in (early, site.member("late", "board --assessment F --cohort C --papers")):
        opened = (
            member.get("/work/board/paper", name="F", cohort="C", exam=e) for e in ("E", "NEXT")
        )
        assert [reply.status_code for reply in opened] == [200, 404]


def test_the_officers_home_shows_what_is_late(sqlite, share):
    staff = staffed(share(sqlite))
    keyed_paper(sqlite)
    staff.officer.send("/staff/ask", people=staff.author.email, items=2, due=SOON)
    assign(staff, staff.author.write("Is it?"), staff.first)
    share(sqlite).invite("second", "judge")
    staff.officer.send(
        "/exams/panel/open?exam=E", people=[staff.second.email, staff.officer.email], due=SOON
    )
    assert " Late " not in staff.officer.reads("/")
    for table in ("commission", "item_review", "panel_round"):
        sqlite.sql(f"UPDATE {table} SET due = '2020-01-01'")
    assert staff.officer.reads("/").count(" Late ") == 4
    assert [
        each.reads("/").count(" Late ") for each in (staff.author, staff.first, staff.second)
    ] == [1] * 3


def test_a_panel_meets_twice_and_its_second_round_sets_the_standard(office, share):
    site = share(office)
    keyed_paper(office)
    office.add("PAST", [[1, 1, 0], [1, 0, 2], [1, 1, 2], [0, 0, 1]], date=2020)
    officer, judges = site.member("officer", "officer"), [site.member(n, "judge") for n in "abc"]
    first, second, absent = judges
    panel = {"people": [judge.email for judge in judges], "due": SOON}
    officer.send("/exams/panel/open?exam=E", **panel)
    assert "Key:" not in first.reads("/work/panel/question", exam="E", number=1)
    assert "such as 60" in first.rate("E", 1, "0.6")
    assert "You answered B, and the key is A" in first.rate("E", 1, 10, "B")
    assert "You answered B" in first.rate("E", 1, 40, "A")
    for judge, number, rating in ((first, 2, 60), (first, 3, 50), (absent, 1, 99)):
        judge.rate("E", number, rating)
    for number, rating in enumerate((80, 70, 30), 1):
        second.rate("E", number, rating)
    assert "80%" not in officer.reads("/exams/panel", exam="E") + first.reads(
        "/work/panel", exam="E"
    )
    assert absent.email in officer.send("/exams/panel/close?exam=E")
    late = absent.get("/work/panel/question", exam="E", number=2)
    shown = officer.send("/exams/panel/close?exam=E", without="on")
    assert "51.2% round 1, from 2 judges" in shown  # (0.6 + 0.65 + 2 * 0.4) / 4
    assert re.search(r"were right item-a Why item-a\? 40% 60% 80% 50% item-c", shown)
    assert "has been closed" in absent.send(
        "/work/panel/question?exam=E&number=2", late, rating=5, answer="A"
    )
    assert "Why" not in first.reads("/work/panel", exam="E")

    officer.send("/exams/panel/open?exam=E", people=panel["people"][:2], due=SOON, facility="on")
    assert absent.get("/work/panel", exam="E").status_code == 404
    again = first.reads("/work/panel/question", exam="E", number=1)
    assert all(words in again for words in ("40% to 80%", "mean of 60%", "earned 75%"))
    assert second.email not in again
    first.rate("E", 1, 70)
    shown = officer.send("/exams/panel/close?exam=E")
    assert all(f"round {n}, from 2 judges" in shown for n in (1, 2))
    assert office.json("set-standard --exam E --method angoff")["pass_mark"] == pytest.approx(0.55)
    office.run("verify")


def test_a_rating_stays_with_its_question_when_the_paper_changes(sqlite, share):
    site = share(sqlite)
    keyed_paper(sqlite)
    sqlite.run("edit-item spare --new --stem Spare? --option Yes --option No --key A")
    officer, judge = site.member("officer", "officer"), site.member("a", "judge")
    officer.send("/exams/panel/open?exam=E", people=[officer.email, judge.email], due=SOON)
    path = "/work/panel/question?exam=E&number=1"
    form = judge.get(path)
    sqlite.run("reorder-exam E item-b")
    judge.send(path, form, rating=35, answer="A")
    assert "Why item-a? saved 35%" in judge.reads("/work/panel", exam="E")
    sqlite.run("swap-item --exam E --item item-a --for spare")
    assert "has been changed" in judge.send(path, form, rating=45, answer="A")
    assert "0 of 3 rated" in judge.reads("/work/panel", exam="E")
    assert "put to judges" in sqlite.refused("edit-item item-a --stem 'Another thing?'")


def test_a_judges_answer_follows_its_option(office, share):
    site = share(office)
    keyed_paper(office, marks=(1, 1, 1))
    officer, judge = site.member("officer", "officer"), site.member("a", "judge")
    officer.send("/exams/panel/open?exam=E", people=[officer.email, judge.email], due=SOON)
    judge.rate("E", 1, 50, "A")
    before = judge.reads("/work/panel/question", exam="E", number=1)
    office.run("edit-item item-a --option No --option Yes")
    assert "You answered B" in judge.reads("/work/panel/question", exam="E", number=1)
    office.run(f"undo-edit {last_entry(office)}")
    assert judge.reads("/work/panel/question", exam="E", number=1) == before


def test_the_external_examiner_comments_and_signs_off_one_edition(office, share):
    site = share(office)
    office.add("E", rasch(12, difficulties(10)), cohort="C")
    office.run("set-standard --exam E --pass-mark 50%")
    office.run("add-assessment F", write("f.toml", '[[component]]\nname="K"\nexams="E"\nweight=1'))
    officer = site.member("officer", "officer")
    external = site.member("external", "board --assessment F --cohort C --papers")
    own = "name=F&cohort=C"
    external.send(f"/work/board/comment?{own}&exam=E&item=item-b", comment="Two answers")
    external.send(f"/work/board/comment?{own}", comment="Look again at c7")
    assert "E item-b Two answers" in officer.reads(f"/work/board?{own}")
    signing = f"/work/board/sign-off?{own}&edition=1"
    assert "latest published edition" in external.send(signing)
    office.run("publish --assessment F --cohort C")
    assert "Signed off by external@school.test" in external.send(signing, remarks="Sound")
    office.run("report --assessment F --cohort C --output r.html")
    assert "Signed off by external@school.test" in Path("r.html").read_text("utf-8")
    office.run("decide F --cohort C --candidate c1 --void K --reason ill")
    office.run("publish --assessment F --cohort C --reason appeal --revoke-passes")
    assert "latest published edition" in external.send(signing)
    signed = [office.json(f"results F --cohort C --edition {n}")["signed_off"] for n in (1, 2)]
    assert [[each["reason"] for each in own] for own in signed] == [["Sound"], []]
    office.run("erase --cohort C --candidate c7 --yes")
    assert "c7" not in officer.reads(f"/work/board?{own}")
    assert office.sql("SELECT COUNT(*) FROM staff_form") == [(0,)]


def test_others_work_does_not_outdate_a_preview_but_a_change_to_its_own_subject_does(sqlite, share):
    staff, path = staffed(share(sqlite)), "/exams/standard/set?exam=E"
    keyed_paper(sqlite)
    answers = {"method": "fixed", "pass_mark": "50"}

    def previewed():
        form = hidden_in(staff.officer.get(path))
        return staff.officer.post(path, form | answers | {"step": "try"})

    preview = previewed()
    sqlite.run("edit-item item-a --max-marks 5")
    assert "here is a new preview" in staff.officer.send(path, preview, **answers)
    preview = previewed()
    staff.author.write("Meanwhile?")
    assert "nothing is stored yet" in words_of(preview)
    staff.officer.send(path, preview, **answers)
    assert sqlite.bank.show_standard("E").signed.by == staff.officer.email


def test_any_server_carries_on_with_a_form_and_does_its_work_once(office, share):
    author, other = share(office).member("author"), share(office)
    form = author.get("/work/item/new")
    assert "Saved W0001" in author.send("/work/item/new", form, stem="Once?")
    session, author.client = author.session, other.app.test_client()
    author.session = session
    assert "Saved W0001" in author.send("/work/item/new", form, stem="Once?")
    assert len(office.json("list-items")["items"]) == 1


def test_staff_see_the_key_that_was_used_and_a_meeting_sees_no_comment(sqlite, share):
    site = share(sqlite)
    keyed_paper(sqlite, marks=(1, 1, 1))
    rows = [(f"c{n}", *"AB"[n % 2] * 2, "AB"[n > 3]) for n in range(12)]
    sqlite.run("add-cohort C --exam E --date 2026", save("a.csv", [("id", *item_ids(3)), *rows]))
    sqlite.run("set-standard --exam E --pass-mark 50%")
    sqlite.run("adjust --exam E --item item-c --key B --reason slip")
    sqlite.run("add-assessment F", write("f.toml", '[[component]]\nname="K"\nexams="E"\nweight=1'))
    sqlite.run("publish --assessment F --cohort C --accept all --reason sound")
    external = site.member("external", "board --assessment F --cohort C --papers")
    paper = external.reads("/work/board/paper", name="F", cohort="C", exam="E")
    assert "3. item-c In the sitting of 2026: Re-marked item item-c with the key B." in paper

    author = site.member("author")
    site.member("officer", "officer").send("/staff/give", item="item-c", author=author.email)
    said = author.reads("/work/item", item="item-c")
    assert all(words in said for words in ("12 responses", "67%", "corrected key B"))

    assert "harshly" in external.send("/work/board/comment?name=F&cohort=C", comment="c5, harshly")
    assert "harshly" not in str(Bank(sqlite.db).for_a_meeting().log())

    sqlite.run("add-exam COPY --like E")
    for candidate in ("c1", "c2"):
        external.reads("/work/board/candidate", name="f", cohort="c", candidate=candidate)
    pages = [entry["page"] for entry in sqlite.json("access-log")["entries"]]
    assert pages.count("/work/board/candidate (F, C)") == 2
    assert "external@school.test" in sqlite.run("access-log --exam COPY")


def test_erasure_reaches_a_reviewers_comment_and_a_brief(sqlite, share):
    sqlite.run("add-candidates C", write("c.csv", "candidate,name\nc1,Zebulon Quartz"))
    staff, said = staffed(share(sqlite)), "Zebulon Quartz appealed"
    staff.officer.send("/staff/ask", people=staff.author.email, items=1, due=SOON, brief=said)
    assign(staff, item := staff.author.write("Is it?"), staff.first)
    review(staff.first, item, "return", said)
    assert said in staff.author.reads("/")
    assert said in staff.author.reads("/work/item", item=item)
    assert said in sqlite.run("show-item", item)
    sqlite.run("erase --cohort C --candidate c1 --yes")
    assert "appealed" not in staff.author.reads("/work/item", item=item)
    assert b"Zebulon" not in Path(sqlite.db).read_bytes()


def test_a_seat_on_a_panel_ends_with_the_office_that_gave_it(sqlite, share):
    keyed_paper(sqlite)
    site = share(sqlite)
    first, second = site.member("first", "officer"), site.member("second", "officer")
    first.send("/exams/panel/open?exam=E", people=[first.email, second.email], due=SOON)
    users = {user["email"]: user for user in sqlite.json("list-users")["users"]}
    (office,) = (g["number"] for g in users[second.email]["grants"] if g["role"] == "officer")
    assert second.get("/work/panel", exam="E").status_code == 200
    first.send(f"/staff/end-role?email={second.email}&number={office}")
    assert second.get("/work/panel", exam="E").status_code == 404


def test_letting_the_last_reviewer_off_says_that_the_item_is_in_the_bank(sqlite, share):
    staff = staffed(share(sqlite))
    assign(staff, item := staff.author.write("Is it?"), staff.first, staff.second)
    review(staff.first, item, "approve")
    said = assign(staff, item, staff.first)
    assert f"{item} already has a review from first@school.test. It is now in the bank." in said
