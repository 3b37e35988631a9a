"""A bank that any version stored opens, whole, in this one."""

import gzip
import json
from pathlib import Path

import pytest
from make_bank import BANKS, answer
from office import Office

from itembank.store.database import SCHEMA

SAVED = sorted(path.name.partition(".")[0] for path in BANKS.glob("*.db.gz"))


def assert_holds(old, new, path):
    """Later versions may add keys, but may lose or change no fact."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{path}[{number}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), path


@pytest.fixture(params=["sqlite", "postgres"])
def restore(request):
    """Gives an office with a saved bank, on each database."""

    def restored(name):
        Path("old.db").write_bytes(gzip.decompress((BANKS / f"{name}.db.gz").read_bytes()))
        if request.param == "sqlite":
            return Office("old.db")
        Office("old.db").run("copy-to", url := request.getfixturevalue("empty_postgres"))
        return Office(url)

    return restored


def test_a_bank_of_todays_schema_is_kept():
    assert f"{SCHEMA}-school" in SAVED


@pytest.mark.parametrize("name", SAVED)
def test_an_old_bank_upgrades_and_gives_the_same_answers(restore, name):
    office = restore(name)
    office.run("upgrade")
    office.run("verify")
    answers = json.loads(gzip.decompress((BANKS / f"{name}.json.gz").read_bytes()))
    for question, saved in answers.items():
        assert_holds(saved, answer(office, question), question)
    assert name != f"{SCHEMA}-school" or all(office.dump().values())
    office.run("report --exam E --output report.xlsx")
