"""Creating, verifying, copying, upgrading and erasing a bank."""

import shutil
import sqlite3
import stat
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import new_database
from office import Office, difficulties, rasch, save, write
from sqlalchemy import make_url

from itembank import BadInput, Bank
from itembank.store import compaction, database, migrate
from itembank.store.tables import metadata


def test_the_migrations_build_the_models_schema(office):
    with database.Database(office.db).connect() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": database.VERSION_TABLE}
        )
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == database.SCHEMA


def test_init_makes_a_private_file_and_overwrites_nothing():
    office = Office("new.db")
    office.run("init --dry-run")
    assert not Path("new.db").exists()
    office.run("init")
    assert sys.platform == "win32" or stat.S_IMODE(Path("new.db").stat().st_mode) == 0o600
    assert "already exists" in office.refused("init")


def test_a_missing_or_foreign_bank_is_refused_and_left_alone():
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE item (id)")
    write("text.db", "candidate,marks\n" * 100)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name, cause in (
        ("typo.db", "no bank at"),
        ("other.db", "not an itembank bank"),
        ("text.db", "not an itembank bank"),
    ):
        status, _, message = Office(name).call("add-items text.db")
        assert (status, cause in message) == (1, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@127.0.0.1:{}/none",
        "postgresql://me@127.0.0.1:{}/none?password=s3cret",
        "mysql://me:s3cret@127.0.0.1:{}/x",
        "postgresql://me:a@s3cret@127.0.0.1:{}/x",
    ],
)
def test_a_password_is_never_shown(server, url):
    url = url.format(server.info.port)
    for command in (["log"], ["init"], ["log", url]):
        status, out, err = Office(url).call(*command)
        assert status in (1, 2)
        assert "s3cret" not in out + err


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 dbname=bank user=me password=s3cret",
        "password = 's3cret too' dbname=bank",
        "postgresql:/me:s3cret@127.0.0.1/bank",
        "postgresql//me:s3cret@127.0.0.1/bank",
        "postgres:me:s3cret@127.0.0.1/bank",
        "me:s3cret@127.0.0.1/bank",
        "postgresql://127.0.0.1/bank password=s3cret",
        "postgresql://me@127.0.0.1/bank&password=s3cret",
    ],
)
def test_a_mistyped_server_is_not_taken_for_a_file(sqlite, location):
    before = set(Path().iterdir())
    for arguments in (
        ["init", "--db", location],
        ["log", "--db", location],
        ["log", location],
        ["backup", location],
        ["demo", "--db", location],
    ):
        status, out, err = sqlite.call(*arguments)
        assert status in (1, 2)
        assert "s3cret" not in out + err
    with pytest.raises(BadInput, match="postgresql://USER@HOST") as refusal:
        Bank.create(location)
    assert "s3cret" not in str(refusal.value)
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("name", ["postgres.db", "a=b.db", "me@school.db", "exams 2026.db"])
def test_a_file_may_have_an_odd_name(name):
    assert name in Office(name).run("init")
    assert Path(name).exists()


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_no_bank_is_started_in_a_database_that_is_not_unicode(server, sqlite, encoding):
    with new_database(server, "template0", f"ENCODING '{encoding}' LOCALE 'C'") as url:
        for command in (["init", "--db", url], ["copy-to", url]):
            assert f"has the encoding {encoding}" in sqlite.refused(*command)
        assert "not an itembank bank" in sqlite.refused("log --db", url)


def test_a_bank_that_is_already_in_such_a_database_refuses_what_it_cannot_hold(server, monkeypatch):
    with new_database(server, "template0", "ENCODING 'LATIN1' LOCALE 'C'") as url:
        with monkeypatch.context() as earlier_version:
            earlier_version.setattr(database.Database, "need_unicode", lambda *_: None)
            (office := Office(url)).run("init")
        office.add("E", [[1, 0]], who="Zoë")
        write("m.csv", "candidate,item-a\nΩμέγα,1\n")
        assert "not UTF-8" in office.refused("add-cohort C m.csv --exam F --date 2025")
        office.run("copy-to moved.db")
        assert Office("moved.db").marks("E")[1][0] == "Zoë1"


@pytest.fixture
def filled(office):
    office.add("OLD", rasch(30, difficulties(10)), date=2024)
    office.run("add-exam E --like OLD")
    office.run("set-standard --exam E")
    office.add("E", rasch(25, difficulties(10), seed=1), cohort="C")
    office.run("publish --exam E --reason agreed")
    return office


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            "UPDATE item_count SET earned_ticks = earned_ticks + 1 WHERE position = 1",
            "item_count does not match",
        ),
        ("DELETE FROM mark_count WHERE position = 2", "mark_count does not match"),
        ("UPDATE score SET ticks = 0", "score does not match"),
        (
            "UPDATE script SET codes = SUBSTR(codes, 2) || SUBSTR(codes, 1, 1) WHERE "
            "attendance_id = 1",
            "not those that were imported",
        ),
        ("UPDATE standard SET pass_mark = 0.1", "does not follow from its inputs"),
        ("UPDATE standard SET method = 'ebel'", "not the one that set its pass mark"),
        ("UPDATE standard SET inputs = '{}'", "cannot be read"),
        ("UPDATE published_result SET outcome = 'deferred' WHERE number = 1", "published results"),
        ("UPDATE published_result SET p_value = 0.123 WHERE number = 1", "published results"),
        ("DELETE FROM published_result WHERE number = 1", "published results"),
        ("DROP TABLE rating", "rating is missing"),
        ("ALTER TABLE log RENAME TO diary", "log is missing"),
        ("ALTER TABLE standard RENAME TO rule", "standard is missing"),
        ("ALTER TABLE candidate DROP COLUMN name", "name of the table candidate is missing"),
        ("DROP VIEW item_history", "item_history is missing"),
        ("UPDATE item_version SET key = 'B' WHERE id = 1", "item item-a: the key"),
        ("UPDATE item_version SET stem = 'Another' WHERE id = 2", "item item-b: the key"),
        ("UPDATE response_code SET answer = 'B'", "marks or answers of candidate c1"),
        ("UPDATE script SET codes = REPLACE(codes, '1', '9')", "cannot be read"),
        ("UPDATE script SET codes = codes || '1'", "cannot be read"),
        ("DELETE FROM script WHERE attendance_id = 32", "responses are missing"),
    ],
)
def test_verify_finds_planted_damage(filled, damage, cause):
    assert "sound" in filled.run("verify")
    filled.sql(damage)
    status, _, message = filled.call("verify")
    assert (status, cause in message) == (1, True), message
    assert "itembank verify" not in message


def test_verify_finds_a_key_and_its_answers_changed_together(office):
    office.run("add-exam E", write("k.csv", "item,key\nitem-a,A\nitem-b,A\n"))
    office.run("set-standard --exam E --pass-mark 50%")
    office.add("E", [["A", "B"], ["B", "A"]])
    office.run("publish --exam E")
    office.sql("UPDATE item_version SET key = 'C'")
    office.sql("UPDATE response_code SET answer = 'C' WHERE answer = 'A'")
    message = office.refused("verify")
    assert "item item-a" in message
    assert "candidate c1 and c2" in message


def test_verify_finds_marks_exchanged_so_that_no_sum_changes(office):
    office.add("E", [[1, 0], [0, 1]])
    office.sql("UPDATE response_code SET ticks = 18018000 - ticks")
    assert "candidate c1 and c2" in office.refused("verify")


def test_verify_finds_a_broken_reference(filled):
    with (source := database.Database(filled.db)).connect() as connection:
        connection.exec_driver_sql(
            "PRAGMA foreign_keys = OFF" if source.path else "SET session_replication_role = replica"
        )
        connection.exec_driver_sql("DELETE FROM candidate WHERE id = 1")
    assert "point to no candidate" in filled.refused("verify")


def test_a_damaged_file_is_named_as_such(demo):
    data = bytearray(Path(demo.db).read_bytes())
    data[len(data) // 3 : len(data) // 2] = b"\xff" * (len(data) // 2 - len(data) // 3)
    Path(demo.db).write_bytes(data)
    status, _, message = demo.call("verify")
    assert (status, "damaged" in message, Path(demo.db).read_bytes()) == (1, True, data)


def test_a_backup_is_whole_and_private(filled):
    filled.run("backup copy.db")
    assert Office("copy.db").dump() == filled.dump()
    assert sys.platform == "win32" or stat.S_IMODE(Path("copy.db").stat().st_mode) == 0o600
    assert "already exists" in filled.refused("backup copy.db")


def test_a_bank_moves_to_postgresql_and_back(demo, empty_postgres):
    demo.run("copy-to", empty_postgres)
    shared = Office(empty_postgres)
    shared.run("copy-to back.db")
    assert demo.dump() == shared.dump() == Office("back.db").dump()
    assert "already has tables" in demo.refused("copy-to", empty_postgres)
    assert shared.add("NEXT", [[1, 0]])["stored"] == "added"
    shared.run("verify")


def test_every_reading_command_works_under_a_read_only_role(demo, server, empty_postgres):
    demo.run("copy-to", empty_postgres)
    owner, role = Office(empty_postgres), f"reader_{uuid.uuid4().hex}"
    owner.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'secret'")
    try:
        owner.sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
        reader = Office(
            make_url(empty_postgres).set(username=role, password="secret").render_as_string(False)
        )
        on_exam = (
            "classify",
            "review",
            "set-standard",
            "compare-standards",
            "report --output r.html",
            "feedback --output f",
            "log",
        )
        for command in (
            *(f"{each} --exam FINALS-2026" for each in on_exam),
            *(
                f"history {each}"
                for each in (
                    "items",
                    "item Q001",
                    "cohorts",
                    "topics",
                    "candidate SIM2026-01 --all",
                )
            ),
            *(
                f"export {each} --output x.csv --overwrite"
                for each in (
                    "items",
                    "exam FINALS-2026",
                    "marks FINALS-2026",
                    "ratings FINALS-2026 --method angoff",
                )
            ),
            *(
                "list-items",
                "show-item Q001",
                "show-exam FINALS-2026",
                "compare-standards",
                "report --output b.xlsx",
                "verify",
                "backup b.db",
            ),
        ):
            assert "secret" not in reader.run(command)
        assert "read-only" in reader.refused("retire-item Q001 --reason x")
    finally:
        owner.sql(f"DROP OWNED BY {role}")
        owner.sql(f"DROP ROLE {role}")


@pytest.fixture
def newer_program(monkeypatch, tmp_path):
    """Gives the program one more migration, which can be made to fail half-way."""

    def install(then="pass"):
        shutil.copytree(migrate.MIGRATIONS, folder := tmp_path / "migrations")
        write(
            folder / "versions/9000.py",
            f"""
            from alembic import op
            revision, down_revision = "9000", "{database.SCHEMA}"
            def upgrade():
                op.execute("ALTER TABLE cohort ADD COLUMN note TEXT")
                {then}
            """,
        )
        monkeypatch.setattr(migrate, "MIGRATIONS", folder)
        monkeypatch.setattr(database, "SCHEMA", "9000")

    return install


def test_an_older_bank_is_backed_up_and_upgraded(filled, newer_program):
    before = filled.dump()
    assert "up to date" in filled.run("upgrade")
    newer_program()
    assert "itembank upgrade" in filled.refused("log")
    filled.run("upgrade --backup old.db")
    after = filled.dump()
    assert after["log"].pop().action == "upgrade"
    assert after == Office("old.db").dump() == before
    assert filled.sql("SELECT note FROM cohort") == [(None,), (None,)]
    filled.run("verify")


def test_a_failed_upgrade_changes_nothing(filled, newer_program):
    newer_program('op.execute("SELECT nonsense")')
    before = filled.sql("SELECT * FROM cohort")
    filled.refused("upgrade")
    assert filled.sql("SELECT * FROM cohort") == before
    assert filled.sql("SELECT * FROM itembank_version") != [("9000",)]


def test_a_newer_bank_says_that_the_program_is_too_old(office):
    office.sql("UPDATE itembank_version SET version_num = '9999'")
    assert "program is too old" in office.refused("log")
    assert "program is too old" in office.refused("upgrade")


def test_erase_leaves_no_trace_and_changes_no_figure(office):
    office.exam("E", [1, 1, 1], "50%")
    people = [
        ("ZX4417", "Ottoline Quenby", "PERSON-881", 1, 1, 0),
        ("ZX4418", "Kept Person", "PERSON-882", 0, 1, 0),
    ]
    save(
        "quenby_zx4417.csv",
        [("candidate", "name", "person", "item-a", "item-b", "item-c"), *people],
    )
    office.run("classify quenby_zx4417.csv --cohort C --exam E")
    office.run("publish --exam E")
    office.run(
        "adjust --exam E --candidate ZX4417 --item item-c --marks 1 --reason 'bereavement of her "
        "aunt'"
    )
    office.run(
        "adjust --exam E --item item-b --drop --reason 'Ottoline (ZX4417) and ZX4418 complained'"
    )
    figures = ("history items", "history cohorts", "set-standard --exam E")
    before, result = list(map(office.json, figures)), office.json("classify --exam E")["candidates"]
    assert "--yes" in office.refused("erase --cohort C --candidate ZX4417")
    office.run("erase --cohort C --candidate ZX4417 --yes --reason 'asked by Ms Quenby'")
    held = repr(office.dump()).encode() if "://" in office.db else Path(office.db).read_bytes()
    assert not any(
        word in held.lower()
        for word in (b"zx4417", b"ottoline", b"quenby", b"person-881", b"bereave")
    )
    assert "[erased] ([erased]) and ZX4418 complained" in office.run("log")
    assert list(map(office.json, figures)) == before
    kept, erased = office.json("classify --exam E")["candidates"]
    assert erased["candidate"].startswith("erased-")
    assert (kept, erased | {"candidate": "ZX4417"}) == (result[1], result[0])
    assert "erased" in office.refused(
        "add-cohort C quenby_zx4417.csv --exam E --append --reason again"
    )
    office.run("erase --cohort C --yes")
    assert "ZX44" not in repr(office.dump())
    office.run("verify")


def table_file(office, table):
    office.sql("CHECKPOINT")
    return bytes(office.sql(f"SELECT pg_read_binary_file(pg_relation_filepath('{table}'))")[0][0])


@pytest.mark.parametrize("reading", ["exam", "candidate"], ids=["snapshot", "lock"])
def test_erase_says_when_an_open_transaction_keeps_a_name_on_disk(postgres, monkeypatch, reading):
    import psycopg

    postgres.add("E", [[1, 0], [1, 1]], who="Quenby")
    monkeypatch.setattr(compaction, "PATIENCE_SECONDS", 1)
    with psycopg.connect(postgres.db) as other, ThreadPoolExecutor() as background:
        other.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        other.execute(f"SELECT * FROM {reading}")
        erasing = background.submit(postgres.bank.erase, "E", "Quenby1")
        with psycopg.connect(postgres.db, autocommit=True) as reader:
            reader.execute("SET lock_timeout = '5s'")  # a reader that was left waiting would fail
            while not erasing.done():
                reader.execute("SELECT * FROM candidate")
        assert "may still hold their names" in erasing.result().notes[0]
        assert b"Quenby1" in table_file(postgres, "candidate")
        assert "older transaction" in postgres.refused("compact")
    monkeypatch.setattr(compaction, "PATIENCE_SECONDS", 60)
    postgres.run("compact")
    assert b"Quenby1" not in table_file(postgres, "candidate")
    assert b"Quenby2" in table_file(postgres, "candidate")


def test_erasing_a_large_cohort_leaves_nothing_in_the_file(sqlite):
    rows = [
        (f"QQ{n:05}", f"Wxyz{n} Vvvv", *marks)
        for n, marks in enumerate(rasch(600, difficulties(2)).tolist())
    ]
    sqlite.run(
        "add-cohort C --exam E --date 2025", save("m.csv", [("id", "name", "K-2", "K-7"), *rows])
    )
    sqlite.run("erase --cohort C --yes")
    assert not any(word in Path(sqlite.db).read_bytes() for word in (b"QQ0", b"Wxyz"))


def test_erasing_seat_numbers_spares_other_figures_and_the_old_file_stays_out(sqlite):
    sqlite.add("OLD", rasch(20, difficulties(5)), who="")
    sqlite.run(
        "set-standard --exam OLD --pass-mark 50% --reason 'Board of 12 June, on candidate 7'"
    )
    sqlite.run("erase --cohort OLD --yes")
    assert "Board of 12 June, on candidate [erased]" in sqlite.run("log")
    assert "already has" in sqlite.refused("add-cohort AGAIN marks.csv --exam NEW --date 2025")
    assert "erased" in sqlite.refused("add-cohort OLD marks.csv --exam OLD --replace --reason x")
