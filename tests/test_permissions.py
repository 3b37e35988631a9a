"""Every route and every call, by every role, on what is theirs and on what is not."""

import dataclasses
import inspect
import re
import shutil
from contextlib import chdir, closing
from typing import get_args
from urllib.parse import urlencode

import pytest
from office import Office, difficulties, item_ids, rasch, save, write
from staffroom import SOON, Member, Server, form_key

import itembank
from itembank import Bank
from itembank.bank.staff import panels
from itembank.errors import NotPermitted
from itembank.web.staff.door import Audience, audience_of

# Each marker, and who besides an officer may see it.
MARKERS = {
    "zzName": "",
    "zzPerson": "",
    "zzPrivateReason": "",
    "zzBoardReason": "",
    "zzOfficeField": "",
    "zzOfficeComment": "",
    "zzSecretExam": "",
    "zzSecretStem": "",
    "zzSecretKey": "",
    "zzOtherCohort": "",
    "zzRivalStem": "",
    "zzRivalBrief": "",
    "zzRivalReview": "",
    "zzRivalRemark": "",
    "17.3%": "",  # the other judge's rating
    "zzOwnStem": "author reviewer",
    "zzOwnKey": "author reviewer",
    "zzOwnBrief": "author",
    "zzPanelStem": "judge",
    "zzPanelKey": "",  # until they have answered
    "zzUnpublished": "board external",
    "zzFinalStem": "external",
    "zzFinalKey": "external",
}
ROLES = {
    "author": "author",
    "reviewer": "reviewer",
    "judge": "judge",
    "board": "board --assessment F --cohort C",
    "external": "board --assessment F --cohort C --papers",
    "lapsed": "board --assessment F --cohort C --papers",
    "removed": "officer",
}
# The routes that each may open at all.
OWN_ROUTES = {
    "author": "/work/item /work/item/new /work/item/edit /work/item/send",
    "reviewer": "/work/review /work/review/give",
    "judge": "/work/panel /work/panel/question",
    "board": "/work/board /work/board/candidate /work/board/comment /work/board/sign-off",
    "external": "/work/board /work/board/candidate /work/board/comment /work/board/sign-off "
    "/work/board/paper",
    "lapsed": "",
}
PUBLIC = {"/sign-in", "/sign-in/school/back"}
EVERYONES = {"/", "/work", "/account", *PUBLIC}
THEIRS = {"item": "W0001", "name": "F", "cohort": "C", "candidate": "zzUnpublished1"}
THEIRS |= {"request": 1, "number": 1, "entry": 1, "id": "zzUnpublished1"}
OTHERS = {"item": "W0002", "exam": "zzSecretExam", "name": "F", "cohort": "D", "request": 2}
OTHERS |= {"candidate": "zzOtherCohort1", "number": 1, "entry": 9, "id": "zzOtherCohort1"}
NOTHING = {name: 999 if isinstance(value, int) else "none" for name, value in OTHERS.items()}
ASKED = (THEIRS, THEIRS | {"exam": "PANEL"}, THEIRS | {"exam": "FINAL"}, OTHERS)
SENT = {"step": "store", "stem": "Mine", "comment": "Mine", "verdict": "approve", "rating": 50}
SENT |= {"round": 1, "token": 1, "answer": "A", "reason": "Mine", "people": "author@school.test"}


def paper(office, exam, word, items):
    rows = [(item, f"zz{word}Stem {item}", "Yes", "No", "A", f"zz{word}Key") for item in items]
    office.run(
        "add-exam", exam, save("e.csv", [("item", "stem", "A", "B", "key", "explanation"), *rows])
    )


def fill(office):
    office.run("init")
    paper(office, "FINAL", "Final", item_ids(10))
    paper(office, "PANEL", "Panel", ["pa", "pb"])
    paper(office, "zzSecretExam", "Secret", ["sa", "sb"])
    office.run("set-standard --exam FINAL --pass-mark 50%")
    for seed, (cohort, word) in enumerate([("C", "zzUnpublished"), ("D", "zzOtherCohort")]):
        marks = enumerate(rasch(12, difficulties(10), seed).tolist())
        rows = [
            (f"{word}{n}", f"zzName {cohort}{n}", f"zzPerson{cohort}{n}", *own) for n, own in marks
        ]
        save("m.csv", [("candidate", "name", "person", *item_ids(10)), *rows])
        office.run(f"add-cohort {cohort} m.csv --exam FINAL --date {2025 + seed}")
    rules = '[[component]]\nname="K"\nexams="FINAL"\nweight=1'
    office.run("add-assessment F --reason zzBoardReason", write("f.toml", rules))
    office.run("decide F --cohort C --candidate zzUnpublished1 --void K --reason zzPrivateReason")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A bank with markers in it, and each member's session."""
    folder = tmp_path_factory.mktemp("planted")
    with chdir(folder):
        fill(office := Office(folder / "bank.db"))
        server = Server(office)
        staff = {name: server.member(name, role) for name, role in ROLES.items()}
        officer, rival = server.member("officer", "officer"), server.member("rival")
        for role in ("reviewer", "judge", "board --assessment F --cohort C"):
            server.invite("rival", role)
        for who, brief in ((staff["author"], "zzOwnBrief"), (rival, "zzRivalBrief")):
            officer.send("/staff/ask", people=who.email, items=2, due=SOON, brief=brief)
        staff["author"].write("zzOwnStem", "/work/item/new?request=1", explanation="zzOwnKey")
        rival.write("zzRivalStem", "/work/item/new?request=2")
        office.run("edit-item W0001 --field Paper=zzOfficeField --add-tag zzOfficeField")
        office.run("comment-item W0001 zzOfficeComment")
        reviewers = [staff["reviewer"].email, rival.email]
        officer.send("/staff/reviewers", item="W0001", people=reviewers, due=SOON)
        rival.send("/work/review/give?item=W0001", verdict="return", comment="zzRivalReview")
        rival.send("/work/board/comment?name=F&cohort=C", comment="zzRivalRemark")
        for exam, first in (("PANEL", staff["judge"]), ("zzSecretExam", officer)):
            officer.send(
                f"/exams/panel/open?exam={exam}", people=[first.email, rival.email], due=SOON
            )
        rival.rate("PANEL", 1, "17.3")
        office.sql("UPDATE staff_grant SET until = '2020-01-01' WHERE staff_id = 6")
        office.run("remove-user removed@school.test")
    sessions = {name: member.session for name, member in (staff | {"officer": officer}).items()}
    return folder / "bank.db", sessions | {"stranger": "guessed"}


@pytest.fixture
def visit(planted, tmp_path):
    with closing(server := Server(Office(shutil.copy(planted[0], tmp_path)))):

        def member(name):
            (own := Member(server, name)).session = planted[1][name]
            return own

        yield server, member


def routes(server, method):
    rules = server.app.url_map.iter_rules()
    return [rule.rule for rule in rules if method in rule.methods and not rule.arguments]


def markers_in(reply):
    """Those that a request itself gave may come back in an address."""
    text = "" if reply.location else re.sub(r"[?&;]\w+=zz\w+", "", reply.data.decode("latin-1"))
    return {marker for marker in MARKERS if marker in text}


def work_in(office):
    kept = ("access_entry", "staff_form", "staff_token")
    return {name: rows for name, rows in office.dump().items() if name not in kept}


def test_every_route_has_a_policy(visit):
    endpoints = {rule.endpoint for rule in visit[0].app.url_map.iter_rules()}
    assert [endpoint for endpoint in endpoints if audience_of(endpoint) is None] == []
    public = {each for each in endpoints if audience_of(each) is Audience.ANYONE}
    assert {each.partition(".")[0] for each in public} == {"static", "shared", "signing_in"}


def test_a_route_without_a_policy_is_open_to_nobody(visit):
    server, member = visit
    server.app.add_url_rule("/forgotten", "forgotten", lambda: "zzName")
    assert member("officer").get("/forgotten").status_code == 404


@pytest.mark.parametrize("role", [*ROLES, "stranger"])
def test_a_role_sees_its_own_markers_and_no_others(visit, role):
    server, member = visit
    own, seen, opened = member(role), set(), set()
    for path in routes(server, "GET"):
        for asked in ASKED:
            reply = own.open("GET", f"{path}?{urlencode(asked)}", follow=False)
            if reply.status_code == 303 and role in OWN_ROUTES:
                reply = own.get(reply.location)
            seen |= markers_in(reply)
            opened |= {path} if reply.status_code in (200, 403) else set()
    assert seen == {marker for marker, roles in MARKERS.items() if role in roles.split()}
    assert opened == ({*EVERYONES, *OWN_ROUTES[role].split()} if role in OWN_ROUTES else PUBLIC) - {
        "/sign-in/school/back"
    }


def test_an_officer_can_see_every_marker(visit):
    """Or the walk above could pass by looking in the wrong way."""
    officer, seen = visit[1]("officer"), set()
    for path in (
        *("/log", "/items", "/people/cohort?cohort=C", "/people/cohort?cohort=D", "/work"),
        *(f"/items/item?item={item}" for item in ("W0001", "item-a", "pa", "sa")),
    ):
        seen |= markers_in(officer.get(path))
    assert set(MARKERS) - seen == {"17.3%"}


@pytest.mark.parametrize("role", OWN_ROUTES)
def test_what_is_someone_elses_looks_like_what_does_not_exist(visit, role):
    server, member = visit
    own = member(role)
    for path in sorted({*routes(server, "GET")} - EVERYONES):
        others, nothing = (own.get(path, **asked) for asked in (OTHERS, NOTHING))
        assert (others.status_code, others.text) == (404, nothing.text), path


@pytest.mark.parametrize("role", [*ROLES, "stranger"])
def test_nobody_changes_what_is_not_theirs(visit, role):
    server, member = visit
    own, before = member(role), work_in(server.office)
    for path in sorted(
        {*routes(server, "POST")} - {"/account/sign-out", "/account", "/items/looks"}
    ):
        is_theirs = path in OWN_ROUTES.get(role, "").split()
        for asked in [OTHERS] if is_theirs else (OTHERS, THEIRS | {"exam": "PANEL"}):
            reply = own.post(f"{path}?{urlencode(asked)}", SENT | {"submission": form_key()})
            assert reply.status_code in (403, 404), path
            assert markers_in(reply) == set(), path
    assert work_in(server.office) == before


def _any_value(parameter):
    kind = (get_args(parameter.annotation) or [parameter.annotation])[0]
    if parameter.name == "file":
        return itembank.File("a.csv", b"a")
    if dataclasses.is_dataclass(kind):
        return (
            kind("FINAL")
            if kind is itembank.Sitting
            else kind(**{"drop": True, "item": "1"} if kind is itembank.Correction else {})
        )
    return 1 if kind is int else "a"


NO_USE_CASE = {"create", "dry_run", "for_a_meeting", "acting_as", "as_seen_at", "moment"}
CALLS = [name for name, _ in inspect.getmembers(Bank, callable) if name[0] != "_"]


@pytest.mark.parametrize("user_id", [1, 7])
def test_the_bank_itself_refuses_each_call_to_anyone_but_an_officer(visit, user_id):
    bank, permitted = visit[0].office.bank, []
    bank.gate = dataclasses.replace(bank.gate, user_id=user_id)
    for name in sorted({*CALLS} - NO_USE_CASE):
        parameters = inspect.signature(call := getattr(bank, name)).parameters.values()
        needed = [p for p in parameters if p.default is p.empty and p.kind.name[:3] != "VAR"]
        given = {p.name: _any_value(p) for p in needed}
        given |= {"format": "csv"} if name.startswith("export") else {}
        given |= {"like": "F"} if name == "add_assessment" else {}
        try:
            call(**given)
        except NotPermitted:
            continue
        permitted.append(name)
    assert permitted == []


def test_a_file_or_a_form_belongs_to_one_session(visit):
    server, member = visit
    officer, colleague = member("officer"), server.member("colleague", "officer")
    key = form_key()
    officer.post("/items/download", {"submission": key, "step": "store", "format": "csv"})
    assert b"zzSecretKey" in officer.get("/file", of=key).data
    for other in (colleague, member("author")):
        assert other.get("/file", of=key).status_code == 404
    assert "The file is ready" not in colleague.reads("/items/download", submission=key)
    (sealed,) = (
        row[0] for row in server.office.sql(f"SELECT sealed FROM staff_form WHERE key = '{key}'")
    )
    assert b"zzSecretKey" not in sealed


def test_a_leak_can_be_traced(visit):
    server, member = visit
    member("external").reads("/work/board/paper", name="F", cohort="C", exam="FINAL")
    member("board").get("/work/board/paper", name="F", cohort="C", exam="FINAL")
    member("judge").reads("/work/panel", exam="PANEL")
    officer, key = member("officer"), form_key()
    officer.reads("/items/item", item="item-c")
    officer.post(
        "/exams/download?exam=FINAL", {"submission": key, "step": "store", "format": "docx"}
    )
    assert officer.get("/file", of=key).status_code == 200
    entries = server.office.json("access-log --exam FINAL")["entries"]
    assert {(e["email"].partition("@")[0], e["event"], e["page"]) for e in entries} == {
        ("external", "opened", "/work/board/paper (F, C)"),
        ("board", "was refused", "/work/board/paper (F, C)"),
        ("officer", "opened", "/items/item"),
        ("officer", "opened", "/exams/download"),
        ("officer", "downloaded", "/exams/download"),
    }
    assert "external@school.test" in officer.reads("/staff/access", exam="FINAL")


def test_an_authors_reading_of_an_item_is_logged(visit):
    _, member = visit
    member("author").reads("/work/item", item="W0001")
    assert re.search(r"author@school.test.*W0001", member("officer").reads("/staff/access"), re.S)


def test_a_round_is_not_opened_to_someone_who_is_no_judge(visit):
    server, _ = visit
    emails = ["judge@school.test", "author@school.test"]
    with pytest.raises(itembank.ItembankError, match="is no judge"):
        server.office.bank.gate.change(panels.open_round, "FINAL", emails, SOON, False)
