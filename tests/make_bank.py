"""Save a filled bank of this schema in tests/banks, with the results that it must always give."""

import gzip
import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from office import Office, difficulties, item_ids, rasch, save, save_marks, write
from test_items import MOODLE

from itembank.store.database import SCHEMA

BANKS = Path(__file__).with_name("banks").absolute()
QUESTIONS = (
    *(f"set-standard --exam {exam}" for exam in ("E", "OSCE", "OLD")),
    *(f"classify --exam E {which}" for which in ("", "--edition 1", "--exam OSCE")),
    *("history items", "list-items", "log", "show-exam DRAFT"),
)


def fill(office):
    """Something in every table, and every kind of stored document."""
    office.run("init")
    office.run("add-items", write("q.xml", MOODLE))
    office.run(
        "add-items",
        save("k.csv", [("item", "key", "topic"), *((i, "A", "Heart") for i in item_ids(20))]),
    )
    save("c.csv", [("item", "successes", "failures"), *((item, 25, 15) for item in item_ids(20))])
    office.run("add-cohort 2019 c.csv --exam COUNTS --date 2019")
    office.add("OLD", rasch(20, difficulties(20), seed=3), date=2024)
    office.add("OLD", rasch(21, difficulties(20)), "--replace --reason rescanned", date=2024)
    office.run(
        "add-ratings --exam OLD --method beuk",
        write("b.csv", "judge,cut,pass_rate\na,50%,70%\nb,60%,80%\n"),
    )
    office.run("set-standard --exam OLD --method beuk")
    office.run("assemble DRAFT --items 6 --blueprint", write("p.csv", "topic,min,max\nHeart,2,\n"))
    office.run("add-exam E --like OLD")
    office.run("set-standard --exam E --pass-mark 50%")
    office.run("set-standard --exam E --replace --reason history")
    office.add(
        "E",
        [*np.where(rasch(22, difficulties(20), seed=1), "A", "B").tolist(), [""] * 20],
        cohort="C",
    )
    office.run("publish --exam E --reason agreed")
    for correction in (
        "item-a --drop",
        "item-b --key B",
        "item-c --credit-all",
        "item-c --undo",
        "item-d --candidate c1 --marks 0.5",
    ):
        office.run(f"adjust --exam E --item {correction} --reason flawed")
    office.run("adjust --exam E --candidate c2 --set-aside --reason ill")
    office.run("add-exam OSCE", write("o.csv", "item,max_marks\nS1,10\nS2,10\n"))
    stations = np.random.default_rng(0).integers(2, 11, (22, 2))
    for name, figures in (("o.csv", stations), ("g.csv", stations // 3 + 1)):
        save(
            name,
            [
                ("candidate", "S1", "S2"),
                *((f"c{n}", *row) for n, row in enumerate(figures.tolist(), 1)),
            ],
        )
    office.run("add-cohort C o.csv --exam OSCE --date 2025-06-20")
    office.run("add-ratings g.csv --exam OSCE --method borderline-regression")
    office.run("set-standard --exam OSCE --method borderline-regression --borderline-grade 2")
    office.run("publish --exam E --exam OSCE")
    office.run(
        f"classify {save_marks('r.csv', [['A'] * 20])} --cohort C --exam E --resit --date "
        "2025-09-01"
    )
    office.run("erase --cohort C --candidate c3 --yes")


if __name__ == "__main__":
    os.environ["ITEMBANK_USER"] = "officer"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill(office := Office("bank.db"))
        with (BANKS / f"{SCHEMA}.db.gz").open("xb") as file:
            file.write(gzip.compress(Path("bank.db").read_bytes(), mtime=0))
        answers = {question: office.json(question) for question in QUESTIONS}
        (BANKS / f"{SCHEMA}.json.gz").write_bytes(
            gzip.compress(json.dumps(answers).encode(), mtime=0)
        )
