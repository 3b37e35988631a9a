"""Two writers at once. One runs again only if the other changed something that it had read."""

import pytest
from office import difficulties, rasch, save_marks
from sqlalchemy.exc import IntegrityError

from itembank import store
from itembank.store.transaction import Transaction


@pytest.fixture
def overtaken(office, monkeypatch):
    """Runs a command, and another just as the first wants the lock. Gives how often it ran."""
    office.classify(rasch(30, difficulties(10)))
    office.add("F", rasch(30, difficulties(10), seed=1), items=range(10, 20))
    office.run("set-standard --exam F --pass-mark 50%")
    office.run("add-exam NEW --like E")
    for number in (2, 3):
        items = range(10 * number, 10 * number + 10)
        save_marks(f"{number}.csv", rasch(30, difficulties(10), seed=number), items)
    save_marks("again.csv", rasch(30, difficulties(10), seed=4))
    lock = Transaction.lock

    def race(command, rival):
        runs = set()

        def interrupted(tx):
            if not runs:
                tx.let_go()
                with monkeypatch.context() as unpatched:
                    unpatched.setattr(Transaction, "lock", lock)
                    office.run(rival)
            runs.add(tx)
            lock(tx)

        monkeypatch.setattr(Transaction, "lock", interrupted)
        outcome = office.call(command, "--json")
        monkeypatch.setattr(Transaction, "lock", lock)
        office.run("verify")
        return len(runs), *outcome

    return race


@pytest.mark.parametrize(
    ("command", "rival"),
    [
        ("publish --exam E", "publish --exam F"),
        ("publish --exam E", "adjust --exam F --item item-ba --drop --reason flawed"),
        ("set-standard --exam NEW", "add-cohort D 2.csv --exam G --date 2020"),
        ("add-cohort D 2.csv --exam G --date 2020", "add-cohort H 3.csv --exam H --date 2020"),
        ("classify again.csv --cohort D --exam E", "retire-item item-ba --reason old"),
        ("adjust --exam E --item item-a --drop --reason flawed", "erase --cohort F --yes"),
    ],
)
def test_writers_on_different_subjects_each_run_once(overtaken, command, rival):
    runs, status, _, message = overtaken(command, rival)
    assert (runs, status) == (1, 0), message


def test_a_publication_takes_in_a_correction_that_overtook_it(overtaken, office):
    runs, *_ = overtaken("publish --exam E", "adjust --exam E --item item-a --drop --reason bad")
    assert (runs, office.json("classify --exam E")["total_marks"]) == (2, 9)


def test_a_standard_takes_in_history_that_overtook_it(overtaken, office):
    runs, *_ = overtaken("set-standard --exam NEW", "add-cohort D again.csv --exam G --date 2020")
    assert (runs, len(office.json("set-standard --exam NEW")["used"])) == (2, 2)


def test_the_same_file_under_two_names_at_once_is_stored_once(overtaken):
    _, status, _, message = overtaken(
        "add-cohort D 2.csv --exam G --date 2020", "add-cohort H 2.csv --exam H --date 2020"
    )
    assert (status, "already has these results" in message) == (1, True)


def test_a_broken_constraint_is_a_fault_and_not_a_refusal(office, monkeypatch):
    office.exam("E", [1])
    before = office.dump()
    monkeypatch.setattr(store.exams, "find", lambda tx, name: None)
    with pytest.raises(IntegrityError):
        office.bank.add_exam("E", b"item\nitem-a\n")
    assert office.dump() == before
