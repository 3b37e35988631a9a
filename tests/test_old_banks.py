"""A bank that any version stored opens, whole, in this one."""

import gzip
import json
from pathlib import Path

import pytest
from make_bank import BANKS
from office import Office

from itembank.store.database import SCHEMA

SCHEMAS = sorted(path.name.partition(".")[0] for path in BANKS.glob("*.db.gz"))
WORDING = ("notes", "subject", "change", "flags")


def assert_holds(old, new, path):
    """Later versions may add keys and reword, but may lose or change no fact."""
    if isinstance(old, dict):
        for key in old.keys() - set(WORDING):
            assert_holds(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{path}[{number}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), path


def test_a_bank_of_todays_schema_is_kept():
    assert SCHEMAS[-1] == SCHEMA


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_an_old_bank_upgrades_and_gives_the_same_answers(request, schema, database):
    Path("old.db").write_bytes(gzip.decompress((BANKS / f"{schema}.db.gz").read_bytes()))
    office = Office("old.db")
    if database == "postgres":
        office.run("copy-to", url := request.getfixturevalue("empty_postgres"))
        office = Office(url)
    office.run("upgrade")
    office.run("verify")
    answers = json.loads(gzip.decompress((BANKS / f"{schema}.json.gz").read_bytes()))
    for question, answer in answers.items():
        assert_holds(answer, office.json(question), question)
    assert schema != SCHEMA or all(office.dump().values())
    office.run("report --exam E --output report.xlsx")
