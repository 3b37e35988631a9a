"""Save a filled bank of this schema in tests/banks, with the answers that it must always give.

It has something in every table, a standard of every method, and every kind of finding.
"""

import gzip
import json
import os
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
from office import (
    BANKS,
    FINALS,
    PICTURE,
    Office,
    difficulties,
    item_ids,
    rasch,
    save,
    save_marks,
    write,
)
from staffroom import SOON, Server
from test_items import MOODLE

from itembank import Sitting, reports
from itembank.store.database import SCHEMA

HARDNESS = difficulties(200)
PUBLISHED = (
    "--exam E --exam OSCE",
    "--exam E --resit",
    "--exam STATIONS",
    "--exam CLINICAL",
    "--exam HARD",
    "--exam LEAKY",
    "--exam FIRST",
    "--exam FIRST --exam SECOND",
    "--exam MOVED",
)
STANDARDS = (
    *("OLD", "E", "OSCE", "STATIONS", "HARD", "LEAKY", "FIRST", "MOVED"),
    *("ANGOFF", "AGAIN", "EBEL", "EQUATED", "CARRIED", "ICC", "COHEN", "MODIFIED", "HOFSTEE"),
)
QUESTIONS = (
    *(f"set-standard --exam {exam}" for exam in STANDARDS),
    *(f"classify {papers}" for papers in PUBLISHED),
    *(f"classify --exam E --edition {edition}" for edition in (1, 2, 5)),
    *(f"feedback {papers}" for papers in PUBLISHED),
    *(f"results FINALS --cohort F --edition {edition}" for edition in (1, 2)),
    *("history items", "list-items", "log", "show-exam DRAFT", "swap-item"),
)


def answer(office, question):
    if question == "swap-item":  # shows that a draft keeps its requirements
        first = office.json("show-exam DRAFT")["items"][0]["item"]
        return office.json(f"swap-item --exam DRAFT --item {first} --dry-run")
    if question.startswith("feedback"):
        words = question.split()
        papers = [Sitting(exam, resit="--resit" in words or None) for exam in words[2::2]]
        return json.loads(reports.as_json(office.bank.feedback(papers)))
    return office.json(question)


def sit(office, exam, items, seed, options="", *, people=40, harder=0.0, **when):
    marks = rasch(people, HARDNESS[items] + harder, seed)
    office.add(exam, marks, options, items=items, **when)


def history(office):
    office.run("add-items", write("q.xml", MOODLE))
    keyed = [(item, "A", ("Heart", "Lung")[n % 2]) for n, item in enumerate(item_ids(20))]
    office.run("add-items", save("k.csv", [("item", "key", "topic"), *keyed]))
    save("c.csv", [("item", "successes", "failures"), *((item, 25, 15) for item in item_ids(20))])
    office.run("add-cohort 2019 c.csv --exam COUNTS --date 2019")
    sit(office, "OLD", range(20), 3, date=2024)
    sit(office, "OLD", range(20), 0, "--replace --reason rescanned", people=60, date=2024)
    sit(office, "OLD", range(20), 4, "--resit", people=4, date="2024-09-01")
    sit(office, "OLD", range(20), 5, "--resit", people=3, date="2024-11-01")
    sit(office, "PAST", range(20, 60), 6, people=150, date=2022)
    sit(office, "WRONG", range(20, 40), 7, date=2023)


def written(office):
    office.run("add-exam E --like OLD")
    office.run("set-standard --exam E --pass-mark 50%")
    office.run("set-standard --exam E --add-sem 1 --round up --replace --reason history")
    answers = np.where(rasch(22, HARDNESS[:20], seed=1), "A", "B").tolist()
    office.add("E", [*answers, [""] * 20], cohort="C")
    office.run("publish --exam E --reason agreed")
    for correction in (
        "item-a --drop",
        "item-b --key B",
        "item-c --credit-all",
        "item-c --undo",
        "item-d --candidate c1 --marks 0.5",
    ):
        office.run(f"adjust --exam E --item {correction} --keep-passes --reason flawed")
    office.run("adjust --exam E --candidate c2 --set-aside --revoke-passes --reason ill")
    save_marks("r.csv", [["A"] * 20])
    office.run("classify r.csv --cohort C --exam E --resit --date 2025-09-01")
    office.run("publish --exam E --resit --accept all --reason 'the old key stands'")


def stations(office):
    for seed, (exam, items, standard) in enumerate(
        [
            ("OSCE", ("HX", "EX"), "borderline-regression"),
            ("STATIONS", ("ECG", "BP"), "borderline-group --min-stations 1 --policy defer"),
        ]
    ):
        save("o.csv", [("item", "max_marks"), *((item, 10) for item in items)])
        office.run(f"add-exam {exam} o.csv")
        marks = np.random.default_rng(seed).integers(2, 11, (22, 2))
        for name, figures in (("o.csv", marks), ("g.csv", marks[:-1] // 3 + 1)):
            rows = ((f"c{n}", *row) for n, row in enumerate(figures.tolist(), 1))
            save(name, [("candidate", *items), *rows])
        office.run(f"add-cohort C o.csv --exam {exam} --date 2025-06-20")
        office.run(f"add-ratings g.csv --exam {exam} --method borderline-regression")
        office.run(f"set-standard --exam {exam} --borderline-grade 2 --method {standard}")
    office.run("publish --exam E --exam OSCE --keep-passes --revoke-passes --accept all --reason x")
    office.run("publish --exam STATIONS")


def examiners(office):
    office.run("add-exam CLINICAL", FINALS / "osce-stations.csv")
    office.run("set-standard --exam CLINICAL --method borderline-regression --min-stations auto")
    office.run("add-cohort 2026 --exam CLINICAL --date 2026", FINALS / "osce-marks.csv")
    office.run("adjust --exam CLINICAL --examiners --reason harsh")
    office.run("publish --exam CLINICAL")


def assessment(office):
    rules = """
        resit_cap = 50
        grades = { Merit = "top 20%" }
        component = [
            { name = "Written", exams = "FIRST", follow_up = "SECOND", weight = 2 },
            { name = "Essay", exams = "ESSAY", weight = 1, minimum = 45 },
        ]
    """
    sit(office, "ESSAY", range(180, 200), 20, cohort="F", date="2025-06-02")
    office.run("set-standard --exam ESSAY --pass-mark 50%")
    office.run("add-assessment FINALS", write("f.toml", rules))
    office.run("decide FINALS --cohort F --candidate c1 --void Essay --reason ill")
    office.run("publish --assessment FINALS --cohort F")
    sit(office, "ESSAY", range(180, 200), 21, "--resit", people=4, cohort="F", date="2025-09-01")
    office.run("publish --assessment FINALS --cohort F --reason resit")


def findings(office):
    """Hard new items, leaked ones, a late standard, and a standard on an earlier version."""
    sit(office, "HARD", [*range(20, 36), *range(60, 80)], 8, harder=np.repeat([0, 2], [16, 20]))
    office.run("set-standard --exam HARD --pass-mark 50%")
    office.run("set-standard --exam HARD --replace --reason 'thin, but agreed'")
    office.run("publish --exam HARD --accept all --reason agreed")
    leak = np.repeat([-3.0, 0], [10, 30])
    sit(office, "LEAKY", range(20, 60), 9, "--overrule --reason sound", people=150, harder=leak)
    office.run("set-standard --exam LEAKY --cohorts PAST --since 2020")
    office.run("publish --exam LEAKY --accept all --reason agreed")
    office.run("withdraw --exam WRONG --reason mistaken")
    office.run("add-exam MOVED", save("i.csv", [("item",), *zip(item_ids(range(8, 20)))]))
    office.run("set-standard --exam MOVED")
    rekeyed = [(item, "C") for item in item_ids(range(10, 20))]
    office.run("add-items", save("k.csv", [("item", "key"), *rekeyed]))
    sit(office, "MOVED", range(8, 20), 10, people=12, date=2026)
    office.run("publish --exam MOVED")


def follow_up(office):
    sit(office, "FIRST", range(100, 130), 11, cohort="F", date="2025-06-01")
    office.run("set-standard --exam FIRST --pass-mark 55% --policy defer --follow-up")
    office.run("publish --exam FIRST")
    results = office.json("classify --exam FIRST")["candidates"]
    deferred = [each["candidate"] for each in results if each["outcome"] == "deferred"]
    marks = rasch(len(deferred), HARDNESS[130:160], 12).tolist()
    rows = ([who, *row] for who, row in zip(deferred, marks, strict=True))
    save("f.csv", [("candidate", *item_ids(range(130, 160))), *rows])
    office.run("add-cohort F f.csv --exam SECOND --date 2025-07-01")
    office.run("set-standard --exam SECOND --pass-mark 55%")
    office.run("publish --exam FIRST --exam SECOND")


def methods(office):
    write("b.csv", "judge,cut,pass_rate\na,50%,70%\nb,60%,80%\n")
    office.run("add-ratings b.csv --exam OLD --method beuk")
    office.run("set-standard --exam OLD --method beuk")
    items = item_ids(range(20, 24))
    save("i.csv", [("item",), *zip(items)])
    for exam in ("ANGOFF", "AGAIN", "EBEL", "ICC"):
        office.run(f"add-exam {exam} i.csv")
    save("a.csv", [("item", "Ann", "Bo"), *((item, "50%", "70%") for item in items)])
    office.run("add-ratings a.csv --exam ANGOFF --method angoff")
    office.run("set-standard --exam ANGOFF --method angoff")
    office.run("set-standard --exam AGAIN --method angoff")
    grid = [(item, "easy", "core", "70%") for item in items]
    save("e.csv", [("item", "difficulty", "relevance", "rate"), *grid])
    office.run("add-ratings e.csv --exam EBEL --method ebel")
    office.run("set-standard --exam EBEL --method ebel")
    office.run("set-standard --exam ICC --icc estimate --multiplier 0.75")
    office.run("add-exam EQUATED --like LEAKY")
    office.run("set-standard --exam EQUATED --method equated")
    office.run("add-exam CARRIED --like PAST")
    office.run("set-standard --exam CARRIED --reference HARD")
    for seed, exam in enumerate(("COHEN", "MODIFIED", "HOFSTEE"), 13):
        sit(office, exam, range(160, 180), seed)
    office.run("set-standard --exam COHEN --method cohen --guessing 20%")
    office.run("set-standard --exam MODIFIED --method modified-cohen")
    write("h.csv", "min_cut,max_cut,min_fail,max_fail\n30%,70%,0%,40%\n")
    office.run("add-ratings h.csv --exam HOFSTEE --method hofstee")
    office.run("set-standard --exam HOFSTEE --method hofstee")


def wordings(office):
    Path("a.png").write_bytes(PICTURE)
    write(
        "w.csv",
        """
        item,stem,lead-in,A,B,key,format,images,Task
        SEEN,"A film <img src=""a.png"">",Which side?,Left,Right,A,html,a.png,Diagnosis
        """,
    )
    office.run("add-exam WORDED w.csv")
    office.run(
        "add-cohort W --exam WORDED --date 2025", write("wa.csv", "candidate,SEEN\nw1,A\nw2,B\n")
    )
    office.run("edit-item SEEN --option Right --option Left --key B --same-items")
    office.run("comment-item SEEN 'Now in the order of the film.'")
    office.run("edit-item UNSEEN --new --draft --stem Why?")
    office.run("edit-item SPARE --new --stem How?")
    office.run("delete-item SPARE")
    write("m.csv", "item,Frage\nMAPPED,Warum?\n")
    office.run("add-items m.csv --column Frage=stem --save-mapping German")


def people(office):
    write("l.csv", "candidate,person,name,status,sex\nw1,P1,Ann,,F\nw2,P2,Bob,interrupted,M\n")
    office.run("add-candidates W l.csv")
    office.run("edit-candidate w1 --cohort W --name 'Ann Archer' --reason registry")


def staff(office):
    with closing(server := Server(office)):
        officer, author = server.member("officer", "officer"), server.member("author")
        server.invite("author", "board --assessment FINALS --cohort F")
        server.invite("author", "judge")
        officer.send("/staff/ask", people=author.email, items=1, due=SOON, brief="On the heart")
        item = author.write("Which?", "/work/item/new?request=1")
        officer.send("/staff/reviewers", item=item, people=officer.email, due=SOON)
        officer.send(
            "/exams/panel/open?exam=WORDED", people=[officer.email, author.email], due=SOON
        )
        author.rate("WORDED", 1, 60)
        author.send("/work/board/sign-off?name=FINALS&cohort=F&edition=2")


def fill(office):
    office.run("init")
    for part in (history, written, stations, examiners, findings, follow_up, assessment, methods):
        part(office)
    office.run(
        "assemble DRAFT --items 8 --include item-e --exclude item-f --apart item-g,item-h "
        "--together item-ca,item-cb --unseen-by F --overlap-with COHEN --max-overlap 2 --blueprint",
        write("p.csv", "topic,min,max\nHeart,2,\n"),
    )
    # A year gives way to a day, after standards have used the sitting.
    sit(office, "PAST", range(20, 60), 6, people=150, date="2022-06-14")
    wordings(office)
    people(office)
    office.run("erase --cohort C --candidate c3 --yes")
    staff(office)


if __name__ == "__main__":
    os.environ["ITEMBANK_USER"] = "officer"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill(office := Office("bank.db"))
        answers = {question: answer(office, question) for question in QUESTIONS}
        with (BANKS / f"{SCHEMA}-school.db.gz").open("xb") as file:
            file.write(gzip.compress(Path("bank.db").read_bytes(), mtime=0))
        packed = gzip.compress(json.dumps(answers).encode(), mtime=0)
        (BANKS / f"{SCHEMA}-school.json.gz").write_bytes(packed)
