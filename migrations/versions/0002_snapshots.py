"""Snapshots of facts in place of stored sentences, seals, wordings, examiners and assessments.

The documents of 0001 are the results as they were shown. Some facts stand only in their sentences,
so those are read back here, to the digits and the names that they gave.
"""

import datetime as dt
import hashlib
import html
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Document = dict[str, Any]

_UNANSWERED = -(2**62)
_NOT_PRESENTED = _UNANSWERED - 1
_EXCLUSIONS = {
    "it is a sitting of this exam": "own",
    "it is a resit": "resit",
    "it is after this exam's first sitting": "later",
    "it is before --since": "too-early",
    "it is not among --cohorts": "other-cohort",
    "these items were dropped or credited to everyone": "corrected",
    "it used other versions of these items": "other-version",
}
_CHECK = (
    *("pass_mark", "marks_to_pass", "total_marks", "theta_cut", "sem_at_cut", "alpha"),
    *("ambiguous_band", "decisions", "cronbach_alpha", "eap_reliability", "accuracy"),
    *("consistency", "lee_accuracy", "lee_consistency", "items", "items_from_history"),
    "items_assumed_equal",
)
_IMPORTED_RESPONSE = """
    CREATE VIEW imported_response AS
    SELECT s.id AS sitting_id, e.code AS exam, c.code AS cohort, s.first_day AS date, s.resit,
        p.code AS candidate, x.position, i.code AS item,
        CAST(r.ticks AS DOUBLE PRECISION) / 18018000 AS marks, r.answer
    FROM script t
    JOIN attendance a ON a.id = t.attendance_id
    JOIN candidate p ON p.id = a.candidate_id
    JOIN sitting s ON s.id = a.sitting_id
    JOIN exam_item x ON x.exam_id = s.exam_id
    JOIN response_code r ON r.sitting_id = s.id
        AND r.code = CAST(SUBSTR(t.codes, (x.position - 1) * t.width + 1, t.width) AS INTEGER)
    JOIN item_version v ON v.id = x.version_id
    JOIN item i ON i.id = v.item_id
    JOIN exam e ON e.id = s.exam_id
    JOIN cohort c ON c.id = s.cohort_id
    WHERE s.status = 'current'"""
_DATE = r"(\d{4}(?:-\d\d-\d\d)?)"


def upgrade() -> None:
    _change_tables()
    _add_examiners()
    _add_assessments()
    _add_wordings()
    _add_scripts()
    bank = _Bank(op.get_bind())
    _seal_versions(bank)
    _index_words(bank)
    _pack_scripts(bank)
    _record_key_changes()
    for standard in bank.rows("standard"):
        _convert_standard(bank, standard)
    for publication in bank.rows("publication"):
        _convert_publication(bank, publication)
    for exam in bank.rows("exam"):
        if exam.assembly:
            _convert_assembly(bank, exam)


def _points(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="RESTRICT")


def _change_tables() -> None:
    op.execute("ALTER TABLE standard RENAME COLUMN result TO snapshot")
    op.execute("ALTER TABLE publication RENAME COLUMN result TO snapshot")
    op.add_column("item_version", sa.Column("seal", sa.Text()))
    for column in ("series", "title", "date", "instructions"):
        op.add_column("exam", sa.Column(column, sa.Text()))
    op.add_column("exam", sa.Column("minutes", sa.Integer()))
    op.add_column("published_result", sa.Column("restored_marks", sa.Double()))
    op.add_column("published_result", sa.Column("pass_kept", sa.Boolean()))
    op.add_column("attendance", sa.Column("seal", sa.Text()))
    op.add_column("attendance", sa.Column("sat_on", sa.Date()))
    op.create_table(
        "key_change",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        _points("key_change", "item_id", "item"),
        _points("key_change", "log_id", "log"),
        sa.PrimaryKeyConstraint("item_id", "log_id", name="pk_key_change"),
    )
    op.create_table(
        "standard_source",
        sa.Column("standard_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("first_day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("exclusion", sa.Text()),
        sa.Column("items", sa.Integer(), nullable=False),
        sa.Column("responses", sa.BigInteger(), nullable=False),
        _points("standard_source", "sitting_id", "sitting"),
        _points("standard_source", "standard_id", "standard"),
        sa.PrimaryKeyConstraint("standard_id", "number", name="pk_standard_source"),
    )
    op.create_index("ix_standard_source_sitting_id", "standard_source", ["sitting_id"])


def _table(name: str, *parts: Any, key: Sequence[str] = ("id",)) -> None:
    op.create_table(name, *parts, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"))


def _needed(name: str, kind: Any = sa.Integer) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, autoincrement="auto" if name == "id" else False)


def _add_examiners() -> None:
    _table(
        "examiner",
        _needed("id"),
        _needed("name", sa.Text),
        _needed("folded", sa.Text),
        _needed("erased", sa.Boolean),
        sa.UniqueConstraint("folded", name="uq_examiner_folded"),
    )
    _table(
        "examiner_mark",
        *map(_needed, ("id", "attendance_id", "position")),
        sa.Column("examiner_id", sa.Integer),
        _needed("agreed", sa.Boolean),
        _needed("ticks", sa.BigInteger),
        *(sa.Column(name, sa.Text) for name in ("grade", "circuit", "site", "comment")),
        sa.Column("domains", sa.JSON(none_as_null=True)),
        _points("examiner_mark", "attendance_id", "attendance"),
        _points("examiner_mark", "examiner_id", "examiner"),
    )
    op.create_index("ix_examiner_mark_attendance_id", "examiner_mark", ["attendance_id"])
    with op.batch_alter_table("correction") as table:
        table.drop_constraint(op.f("ck_correction_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_correction_kind"),
            "kind IN ('drop', 'key', 'credit', 'mark', 'set-aside', 'examiners', 'undo')",
        )
    _table(
        "examiner_effect",
        *map(_needed, ("correction_id", "examiner_id")),
        _needed("share", sa.Double),
        _points("examiner_effect", "correction_id", "correction"),
        _points("examiner_effect", "examiner_id", "examiner"),
        key=("correction_id", "examiner_id"),
    )
    _table(
        "chosen_standard",
        _needed("exam_id"),
        _needed("snapshot", sa.JSON),
        _needed("log_id"),
        _points("chosen_standard", "exam_id", "exam"),
        _points("chosen_standard", "log_id", "log"),
        key=("exam_id",),
    )
    with op.batch_alter_table("panel") as table:
        table.add_column(sa.Column("sitting_id", sa.Integer))
        table.create_foreign_key(
            "fk_panel_sitting_id", "sitting", ["sitting_id"], ["id"], ondelete="RESTRICT"
        )
    # 0001 kept grades with the exam, and read them against their cohort's first sit.
    op.execute(
        """UPDATE panel SET sitting_id = (
            SELECT MAX(COALESCE(s.origin_id, s.id)) FROM sitting s
            JOIN candidate c ON c.cohort_id = s.cohort_id JOIN rating r ON r.candidate_id = c.id
            WHERE r.panel_id = panel.id AND s.exam_id = panel.exam_id AND NOT s.resit)"""
    )
    # But those that came after a resit, and are of its candidates alone, are the resit's.
    op.execute(
        """UPDATE panel SET sitting_id = COALESCE((
            SELECT MAX(COALESCE(s.origin_id, s.id)) FROM sitting s
            WHERE s.exam_id = panel.exam_id AND s.resit AND s.log_id < panel.log_id
            AND NOT EXISTS (
                SELECT 1 FROM rating r WHERE r.panel_id = panel.id AND NOT EXISTS (
                    SELECT 1 FROM attendance a
                    WHERE a.sitting_id = s.id AND a.candidate_id = r.candidate_id))
            AND (SELECT COUNT(*) FROM attendance WHERE sitting_id = s.id)
                < (SELECT COUNT(*) FROM attendance WHERE sitting_id = panel.sitting_id)
        ), sitting_id)"""
    )


def _add_assessments() -> None:
    _table(
        "assessment",
        _needed("id"),
        _needed("code", sa.Text),
        _needed("folded", sa.Text),
        sa.UniqueConstraint("folded", name="uq_assessment_folded"),
    )
    _table(
        "assessment_rules",
        *map(_needed, ("id", "assessment_id", "log_id")),
        _needed("snapshot", sa.JSON),
        _points("assessment_rules", "assessment_id", "assessment"),
        _points("assessment_rules", "log_id", "log"),
    )
    _table(
        "ruling",
        *map(_needed, ("id", "assessment_id", "candidate_id", "log_id")),
        _needed("kind", sa.Text),
        sa.Column("sitting_id", sa.Integer),
        sa.Column("outcome", sa.Text),
        sa.CheckConstraint("kind IN ('void', 'outcome', 'undo')", name=op.f("ck_ruling_kind")),
        *(
            _points("ruling", f"{to}_id", to)
            for to in ("assessment", "candidate", "sitting", "log")
        ),
    )
    _table(
        "assessment_edition",
        *map(_needed, ("id", "rules_id", "cohort_id", "edition", "log_id")),
        _needed("program_version", sa.Text),
        _needed("snapshot", sa.JSON),
        _points("assessment_edition", "rules_id", "assessment_rules"),
        _points("assessment_edition", "cohort_id", "cohort"),
        _points("assessment_edition", "log_id", "log"),
    )
    _table(
        "assessment_part",
        *map(_needed, ("edition_id", "component", "round", "publication_id")),
        sa.Column("follow_up_id", sa.Integer),
        _points("assessment_part", "edition_id", "assessment_edition"),
        _points("assessment_part", "publication_id", "publication"),
        _points("assessment_part", "follow_up_id", "publication"),
        key=("edition_id", "component", "round"),
    )
    _table(
        "award",
        *map(_needed, ("edition_id", "number", "candidate_id")),
        _needed("outcome", sa.Text),
        sa.Column("overall", sa.Double),
        sa.Column("grade", sa.Text),
        _needed("snapshot", sa.JSON),
        _points("award", "edition_id", "assessment_edition"),
        _points("award", "candidate_id", "candidate"),
        key=("edition_id", "number"),
    )
    op.create_index("ix_award_candidate_id", "award", ["candidate_id"])


def _add_wordings() -> None:
    def texts() -> list[sa.Column[Any]]:
        worded = [sa.Column(name, sa.Text) for name in ("lead_in", "explanation")]
        return [*worded, sa.Column("weights", sa.JSON(none_as_null=True))]

    for column in texts():
        op.add_column("item_version", column)
    _table(
        "wording",
        *map(_needed, ("id", "version_id", "log_id")),
        *(sa.Column(name, sa.Text) for name in ("stem", "key")),
        *texts(),
        _needed("options", sa.JSON),
        _needed("html", sa.Boolean),
        _needed("seal", sa.Text),
        _points("wording", "version_id", "item_version"),
        _points("wording", "log_id", "log"),
    )
    op.create_index("ix_wording_version_id", "wording", ["version_id"])
    _table(
        "wording_image",
        _needed("wording_id"),
        _needed("name", sa.Text),
        _needed("data", sa.LargeBinary),
        _points("wording_image", "wording_id", "wording"),
        key=("wording_id", "name"),
    )
    _table(
        "item_field",
        _needed("item_id"),
        *(_needed(name, sa.Text) for name in ("folded", "name", "value")),
        _points("item_field", "item_id", "item"),
        key=("item_id", "folded"),
    )
    op.create_index("ix_item_field_folded_value", "item_field", ["folded", "value"])
    _table(
        "item_words",
        _needed("item_id"),
        _needed("words", sa.Text),
        _points("item_words", "item_id", "item"),
        key=("item_id",),
    )
    _table(
        "item_comment",
        *map(_needed, ("item_id", "log_id")),
        _points("item_comment", "item_id", "item"),
        _points("item_comment", "log_id", "log"),
        key=("item_id", "log_id"),
    )
    op.create_index("ix_item_topic", "item", ["topic"])
    op.create_index("ix_log_subject_item_id", "log_subject", ["item_id"])
    views = _drop_sqlite_views()
    with op.batch_alter_table("item") as table:
        table.drop_constraint(op.f("ck_item_status"), type_="check")
        table.create_check_constraint(
            op.f("ck_item_status"), "status IN ('active', 'draft', 'held', 'retired')"
        )
    for name in ("exam_item", "correction"):
        with op.batch_alter_table(name) as table:
            table.add_column(sa.Column("wording_id", sa.Integer))
            table.create_foreign_key(
                f"fk_{name}_wording_id", "wording", ["wording_id"], ["id"], ondelete="RESTRICT"
            )
    for view in views:
        op.get_bind().exec_driver_sql(view)


def _add_scripts() -> None:
    _table(
        "script",
        *map(_needed, ("attendance_id", "width")),
        _needed("codes", sa.Text),
        _points("script", "attendance_id", "attendance"),
        key=("attendance_id",),
    )
    _table(
        "response_code",
        *map(_needed, ("sitting_id", "code")),
        sa.Column("ticks", sa.BigInteger),
        sa.Column("answer", sa.Text),
        _points("response_code", "sitting_id", "sitting"),
        key=("sitting_id", "code"),
    )


def _drop_sqlite_views() -> list[str]:
    """SQLite cannot rebuild a table that a view reads. Returns what makes them again."""
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        return []
    views = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'view'")
    found = views.all()
    for name, _ in found:
        connection.exec_driver_sql(
            f"DROP VIEW {connection.dialect.identifier_preparer.quote(name)}"
        )
    return [sql for _, sql in found]


class _Bank:
    """The tables as they stand, and their rows by key."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        metadata = sa.MetaData()
        metadata.reflect(connection)
        self.tables = metadata.tables
        self.exams = {row.id: row for row in self.rows("exam")}
        self.cohorts = {row.id: row for row in self.rows("cohort")}
        self.items = {row.id: row for row in self.rows("item")}
        self.sittings = {row.id: row for row in self.rows("sitting")}

    def rows(self, table: str, **where: object) -> Sequence[Any]:
        query = sa.select(self.tables[table]).filter_by(**where)
        return self.connection.execute(query.order_by(*self.tables[table].primary_key)).all()

    def update(self, table: str, row_id: int, **values: object) -> None:
        self.connection.execute(sa.update(self.tables[table]).filter_by(id=row_id).values(values))

    def insert(self, table: str, rows: Sequence[Document]) -> None:
        if rows:
            self.connection.execute(sa.insert(self.tables[table]), rows)

    def set_seals(self, table: str, seals: Mapping[int, str]) -> None:
        statement = sa.text(f"UPDATE {table} SET seal = :seal WHERE id = :id")
        if seals:
            self.connection.execute(statement, [{"id": n, "seal": s} for n, s in seals.items()])

    def paper(self, exam_id: int) -> list[Any]:
        query = sa.text(
            "SELECT v.item_id FROM exam_item x JOIN item_version v ON v.id = x.version_id "
            "WHERE x.exam_id = :exam ORDER BY x.position"
        )
        return [self.items[n] for n in self.connection.scalars(query, {"exam": exam_id})]

    def codes_on(self, exam_id: int) -> dict[str, int]:
        """The ids of an exam's items, with those that its questions had before they were linked."""
        numbered = [item for item in self.items.values() if item.local_exam_id == exam_id]
        return {item.code: item.id for item in (*numbered, *self.paper(exam_id))}

    def name_of(self, sitting: Any) -> tuple[str, str, bool]:
        exam, cohort = self.exams[sitting.exam_id], self.cohorts[sitting.cohort_id]
        return exam.code, cohort.code, sitting.resit

    def label_of(self, sitting: Any) -> str:
        """Up to its date, which may have changed since."""
        exam, cohort, resit = self.name_of(sitting)
        return f"{exam}, cohort {cohort} ({'resit, ' if resit else ''}"

    def sittings_at(self, log_id: int) -> list[Any]:
        """Those that had been imported by then and not yet replaced, the latest first."""
        latest = {
            row.origin_id or row.id: row for row in self.sittings.values() if row.log_id < log_id
        }
        return sorted(latest.values(), key=lambda row: -row.id)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _seal_versions(bank: _Bank) -> None:
    seals = {}
    for row in bank.rows("item_version"):
        rule = [row.max_ticks, row.step_ticks, row.key, row.marking, row.penalty_ticks, row.kind]
        seals[row.id] = _digest(json.dumps([*rule, row.stem, row.options, row.html]).encode())
    bank.set_seals("item_version", seals)


def _index_words(bank: _Bank) -> None:
    tags = defaultdict(list)
    for row in bank.rows("item_tag"):
        tags[row.item_id].append(row.tag)
    rows = []
    for version in bank.rows("item_version", is_current=True):
        item, text = bank.items[version.item_id], " ".join([version.stem or "", *version.options])
        if version.html:
            text = html.unescape(re.sub(r"<[^<>]*>", "", text))
        text = " ".join([item.code, item.topic or "", *sorted(tags[item.id]), text])
        words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
        rows.append({"item_id": item.id, "words": words})
    bank.insert("item_words", rows)


def _pack_scripts(bank: _Bank) -> None:
    query = sa.text(
        "SELECT r.attendance_id, r.position, r.ticks, r.answer FROM response r "
        "JOIN attendance a ON a.id = r.attendance_id WHERE a.sitting_id = :sitting "
        "ORDER BY r.attendance_id"
    )
    for sitting in bank.sittings.values():
        size = len(bank.paper(sitting.exam_id))
        present = [a.id for a in bank.rows("attendance", sitting_id=sitting.id) if a.marks_log_id]
        seals = dict.fromkeys(present, _script_seal([], size))
        responses = bank.connection.execute(query, {"sitting": sitting.id})
        known: dict[tuple[int | None, str | None], int] = {}
        scripts = {attendance_id: [0] * size for attendance_id in present}
        for attendance_id, rows in groupby(responses, lambda row: row[0]):
            script = list(rows)
            seals[attendance_id] = _script_seal(script, size)
            for _, position, ticks, answer in script:
                code = known.setdefault((ticks, answer), len(known) + 1)
                scripts[attendance_id][position - 1] = code
        bank.set_seals("attendance", seals)
        width = len(str(len(known)))
        digits = [str(code).zfill(width) for code in range(len(known) + 1)]
        bank.insert(
            "script",
            [
                {
                    "attendance_id": n,
                    "width": width,
                    "codes": "".join(digits[code] for code in codes),
                }
                for n, codes in scripts.items()
            ],
        )
        bank.insert(
            "response_code",
            [
                {"sitting_id": sitting.id, "code": code, "ticks": ticks, "answer": answer}
                for (ticks, answer), code in known.items()
            ],
        )
    op.execute("DROP VIEW imported_response")
    op.drop_table("response")
    op.execute(_IMPORTED_RESPONSE)


def _script_seal(responses: Iterable[Any], size: int) -> str:
    marks, answers = [_NOT_PRESENTED] * size, [""] * size
    for _, position, ticks, answer in responses:
        marks[position - 1] = _UNANSWERED if ticks is None else ticks
        answers[position - 1] = answer or ""
    return _digest(np.array(marks, "<i8").tobytes() + "\t".join(answers).rstrip("\t").encode())


def _record_key_changes() -> None:
    """0001 did not say which edit changed a key, so it is taken to be an item's last."""
    op.execute(
        """INSERT INTO key_change (item_id, log_id)
        SELECT s.item_id, MAX(s.log_id) FROM log_subject s JOIN log l ON l.id = s.log_id
        WHERE l.action IN ('add-items', 'add-exam')
            AND s.item_id IN (SELECT item_id FROM item_version WHERE number > 1)
        GROUP BY s.item_id"""
    )


def _found(pattern: str, sentences: Iterable[str]) -> str:
    """The first group of the first sentence that begins so; empty if there is none."""
    matches = (re.match(pattern, sentence, re.S) for sentence in sentences)
    return next((match[1] for match in matches if match), "")


def _number(pattern: str, sentences: Iterable[str]) -> int:
    return int(_found(pattern, sentences).replace(",", "") or 0)


def _share(pattern: str, sentences: Iterable[str]) -> float | None:
    percent = _found(pattern, sentences)
    return float(percent) / 100 if percent else None


def _period(date: str) -> tuple[dt.date, dt.date]:
    if len(date) == 4:
        return dt.date(int(date), 1, 1), dt.date(int(date), 12, 31)
    return dt.date.fromisoformat(date), dt.date.fromisoformat(date)


def _item_keys(listed: str, codes: Mapping[str, int]) -> Document:
    """The items in a list such as `A, B and 3 more`. An id may itself hold a comma."""
    ids = []
    longest_first = sorted(codes, key=len, reverse=True)
    while listed:
        endings = ((code, end) for code in longest_first for end in (", ", " and "))
        code, end = next(
            ((c, e) for c, e in endings if (listed + ", ").startswith(c + e)), ("", "")
        )
        if not code:
            break
        ids.append(codes[code])
        listed = listed[len(code + end) :]
    return {"ids": ids, "unnamed": _number(r"([\d,]+) more$", [listed])}


def _convert_standard(bank: _Bank, row: Any) -> None:
    shown, items = row.snapshot, row.inputs["items"]
    terms = {
        # Its candidates were told a figure that would not move.
        "settings": shown["settings"] | {"as_announced": row.method == "bayesian"},
        "version_ids": [item["version_id"] for item in items],
        "maxima": [item["max_ticks"] for item in items],
        "pass_mark": shown["pass_mark"],
        "se": shown["pass_mark_se"],
        "interval": shown["pass_mark_interval"],
        "marks_to_pass": shown["marks_to_pass"],
        "after_marks": shown["after_marks"],
    }
    snapshot = {"version": 1, "terms": terms}
    bank.update("standard", row.id, snapshot=snapshot, inputs=_inputs(bank, row))
    for number, source in enumerate(_sources(bank, row), 1):
        statement = sa.insert(bank.tables["standard_source"])
        bank.connection.execute(statement, {"standard_id": row.id, "number": number, **source})


def _inputs(bank: _Bank, row: Any) -> Document:
    old, notes, basis = row.inputs, row.snapshot["notes"], [row.snapshot["basis"]]

    def by_item(name: str) -> list[Any]:
        return [item[name] for item in old["items"]]

    if row.method == "fixed":
        return {}
    if row.method == "bayesian":
        return {
            "responses": by_item("responses"),
            "earned_ticks": by_item("earned_ticks"),
            "icc": old["icc"],
            "icc_candidates": _number(r"The ICC was estimated from ([\d,]+)", notes) or None,
        }
    if row.method == "equated":
        shifted = _found(r"These items have shifted in difficulty, and did not link: (.*)\.", notes)
        return {
            "expected": by_item("expected"),
            "se": old["se"],
            "shifted": _item_keys(shifted, bank.codes_on(row.exam_id)),
            "carried": _carried(bank, row),
        }
    if row.method in ("angoff", "ebel"):
        return {
            "panel_ids": by_item("panel_id"),
            "judged": by_item("judged"),
            "reused": _number(r"Ratings of ([\d,]+) item", notes),
        }
    if row.method.startswith("borderline"):
        return {
            "expected": by_item("expected"),
            "se": by_item("se"),
            "ungraded": _number(r"([\d,]+) marks? had no global grade", notes),
        }
    return {
        "as_of": old["as_of"],
        "candidates": _number(r".*?the scores of ([\d,]+) candidate", basis),
        "guesses": by_item("expected") if row.method == "cohen" else [],
        "judges": old["judges"],
    }


def _fold(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


def _keys(rows: Iterable[Any], names: Iterable[str]) -> list[int]:
    """The ids of those that still have these names."""
    ids = {row.folded: row.id for row in rows}
    return [ids[_fold(name)] for name in names if _fold(name) in ids]


def _carried(bank: _Bank, row: Any) -> Document | None:
    if not (name := row.snapshot["settings"]["reference"]):
        return None
    (exam_id,) = _keys(bank.exams.values(), [name])
    other = [each for each in bank.rows("standard", exam_id=exam_id) if each.id < row.id][-1]
    shown = _share(r".*\(([\d.]+)%, [\w-]+\)\.$", [row.snapshot["basis"]]) or 0
    # They differ where items of that exam had been dropped.
    whole = abs(shown - other.pass_mark) <= 0.0005
    return {"standard_id": other.id, "pass_mark": other.pass_mark if whole else shown}


def _source(sitting: Any, date: str, role: str, named: Document | None = None) -> Document:
    first_day, last_day = _period(date)
    named = named or {"items": 0, "responses": 0, "left_out_because": None}
    return {
        "sitting_id": sitting.id,
        "first_day": first_day,
        "last_day": last_day,
        "role": role,
        "exclusion": _EXCLUSIONS.get(named["left_out_because"]),
        "items": named["items"],
        "responses": named["responses"],
    }


def _sources(bank: _Bank, row: Any) -> Iterator[Document]:
    shown = row.snapshot
    then = bank.sittings_at(row.log_id)
    for role, listed in (("history", shown["used"]), ("left-out", shown["left_out"])):
        for named in listed:
            yield _source(_sitting_named(bank, then, named), named["date"], role, named)
    if row.inputs["sitting_id"] or row.method.startswith("borderline"):
        sitting, date = next(_labelled(bank, then, shown["basis"], " in "))
        yield _source(bank.sittings.get(row.inputs["sitting_id"], sitting), date, "marks")
    if listed := _found(r"Left out, as counts do not say how part marks fell:(.*)", shown["notes"]):
        yield from _off_scale(bank, row, then, listed)


def _sitting_named(bank: _Bank, then: Sequence[Any], named: Document) -> Any:
    """Only a cohort's resits share a name. Their dates tell them apart, unless refined since."""
    name = named["exam"], named["cohort"], named["resit"]
    fitting = [sitting for sitting in then if bank.name_of(sitting) == name]
    if not named["resit"]:
        return fitting[0]
    first, last = _period(named["date"])

    def distance(sitting: Any) -> tuple[bool, bool]:
        same = (sitting.first_day, sitting.last_day) == (first, last)
        return not same, not first <= sitting.first_day <= last

    return min(fitting, key=distance)


def _labelled(bank: _Bank, then: Sequence[Any], text: str, lead: str) -> Iterator[tuple[Any, str]]:
    """The sittings that a sentence names, in its order, each with the date that it gives."""
    found = [
        (match, sitting)
        for sitting in then
        for match in re.finditer(f"(?:{lead}){re.escape(bank.label_of(sitting))}{_DATE}\\)", text)
    ]
    end = 0
    for match, sitting in sorted(found, key=lambda pair: pair[0].start()):
        if match.start() >= end:  # and so not the tail of a longer name
            end = match.end()
            yield sitting, match[1]


def _off_scale(bank: _Bank, row: Any, then: Sequence[Any], listed: str) -> Iterator[Document]:
    named = {
        s.id: _source(s, d, "off-scale") for s, d in _labelled(bank, then, listed, "^ |, | and ")
    }
    yield from named.values()
    versions = {item["version_id"] for item in row.inputs["items"]}
    others = [
        sitting
        for sitting in reversed(then)
        if sitting.counts_only
        and sitting.id not in named
        and not bank.rows("mark_count", sitting_id=sitting.id)
        and versions & {n.version_id for n in bank.rows("item_count", sitting_id=sitting.id)}
    ]
    for sitting in others[: _number(r".* and ([\d,]+) more\.$", [listed])]:
        yield _source(sitting, _date_of(sitting), "off-scale")


def _convert_publication(bank: _Bank, row: Any) -> None:
    shown, model = row.snapshot["classification"], dict(row.snapshot["model"])
    sems = model.pop("sems")
    papers = bank.rows("publication_paper", publication_id=row.id)
    sittings = [bank.sittings[paper.sitting_id] for paper in papers]
    codes = [bank.codes_on(sitting.exam_id) for sitting in sittings]
    moved = _by_paper(_earlier_versions(shown["cautions"], codes), len(papers))
    uncorrected = _by_paper(_uncorrected(shown["uncorrected"], codes), len(papers))
    described = []
    for number, sitting in enumerate(sittings):
        date, steps = _steps(bank, shown, papers[number], alone=len(papers) == 1)
        first, last = _period(date)
        described.append(
            {
                "period": {"first": first.isoformat(), "last": last.isoformat()},
                "steps": steps | {"sem": sems[number]},
                # 0001 kept no topics with an edition. These are the ones that its feedback shows.
                "topics": [item.topic for item in bank.paper(sitting.exam_id)],
                "earlier_versions": next(iter(moved[number]), {"ids": [], "unnamed": 0}),
                "uncorrected": uncorrected[number],
            }
        )
    findings = {
        "check": {name: shown[name] for name in _CHECK},
        "model": model,
        "pass_mark_se": shown["pass_mark_se"],
        "pass_mark_interval": shown["pass_mark_interval"],
        "policy": shown["policy"],
        "min_stations": shown["min_stations"],
        "second_look": shown["second_look"],
        "equated": shown["equated"] and _equated(shown["equated"], codes[0]),
        "papers": described,
    }
    bank.update("publication", row.id, snapshot={"version": 1, "findings": findings})


def _by_paper(found: Iterable[tuple[int, Any]], papers: int) -> list[list[Any]]:
    grouped = defaultdict(list)
    for number, value in found:
        grouped[number].append(value)
    return [grouped[number] for number in range(papers)]


def _earlier_versions(
    cautions: Sequence[str], codes: Sequence[Mapping[str, int]]
) -> Iterator[tuple[int, Document]]:
    """The sentences do not name their papers, but come in the papers' order."""
    papers = iter(enumerate(codes))
    for caution in cautions:
        if listed := _found(r"The standard was set on earlier versions of (.*)\.", [caution]):
            readings = ((number, _item_keys(listed, own)) for number, own in papers)
            yield next((number, keys) for number, keys in readings if keys["ids"])


def _uncorrected(
    names: Sequence[str], codes: Sequence[Mapping[str, int]]
) -> Iterator[tuple[int, int]]:
    number = 0
    for name in names:
        number = next(n for n in range(number, len(codes)) if name in codes[n])
        yield number, codes[number][name]


def _steps(bank: _Bank, shown: Document, paper: Any, *, alone: bool) -> tuple[str, Document]:
    """A paper's date as it was published, and the way to its pass mark."""
    sentences = shown["pass_mark_steps"]
    if alone:
        return shown["date"], {
            "pass_mark": shown["pass_mark"],
            "dropped": _number(r"Without ([\d,]+) dropped", sentences),
            "without_dropped": _share(r"Without .* give ([\d.]+)%", sentences),
            "with_sem": _share(r"Adding .* gives ([\d.]+)%", sentences),
        }
    sitting = bank.sittings[paper.sitting_id]
    label = re.escape(bank.label_of(sitting))
    if date := _found(rf".*% of {label}{_DATE}\)", sentences):
        return date, {"pass_mark": _share(rf".* ([\d.]+)% of {label}", sentences)}
    # The sentence names only the first eight papers.
    (standard,) = bank.rows("standard", id=paper.standard_id)
    return _date_of(sitting), {"pass_mark": standard.pass_mark}


def _date_of(sitting: Any) -> str:
    whole_year = sitting.first_day != sitting.last_day
    return str(sitting.first_day.year if whole_year else sitting.first_day)


def _equated(shown: Document, codes: Mapping[str, int]) -> Document:
    cause, gap = shown["cause"], None
    if new_items := _number(r"The ([\d,]+) new item", [cause]):
        gap = {"cause": "new-items", "easier": " easier " in cause, "new_items": new_items}
    elif listed := _found(r"Reused items have shifted in difficulty: (.*)\.", [cause]):
        gap = {"cause": "shifted-items", "shifted": _item_keys(listed, codes)}
    elif shown["differs"]:
        gap = {"cause": "uneven-use", "easier": " easier " in cause}
    kept = ("pass_mark", "interval", "margin", "results_affected")
    return {name: shown[name] for name in kept} | {"gap": gap}


def _convert_assembly(bank: _Bank, exam: Any) -> None:
    old = exam.assembly
    in_bank = [item for item in bank.items.values() if item.local_exam_id is None]
    # A name in the topic column that is no topic was taken as a tag, but not stored as one.
    tags = {_fold(row.tag) for row in bank.rows("item_tag")}
    tags -= {_fold(item.topic or "") for item in in_bank}
    requirements = old | {
        "blueprint": [
            row | {"by_tag": row["by_tag"] or _fold(row["name"]) in tags}
            for row in old["blueprint"]
        ],
        "include": _keys(in_bank, old["include"]),
        "exclude": _keys(in_bank, old["exclude"]),
        "apart": [_keys(in_bank, group) for group in old["apart"]],
        "together": [_keys(in_bank, group) for group in old["together"]],
        "unseen_by": _keys(bank.cohorts.values(), old["unseen_by"]),
        "overlap_with": _keys(bank.exams.values(), old["overlap_with"]),
    }
    bank.update("exam", exam.id, assembly={"version": 1, "requirements": requirements})
