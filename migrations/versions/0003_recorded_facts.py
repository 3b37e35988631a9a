"""Whom each reason is for and about, and what each change did to an item."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_GONE = "[erased]"
_FOR_THE_BOARD = """
    action IN (
        'approve-item', 'retire-item', 'release-item', 'comment-item',
        'set-standard', 'replace-standard', 'choose-standard', 'add-assessment', 'change-assessment'
    )
    OR id IN (SELECT log_id FROM panel WHERE kind <> 'grades')
    OR id IN (SELECT log_id FROM correction WHERE position IS NOT NULL AND candidate_id IS NULL)"""
# Each query gives an entry of the log, and a candidate whom it concerned.
_SINGLED_OUT = """
    SELECT log_id, candidate_id FROM correction WHERE candidate_id IS NOT NULL
    UNION SELECT log_id, candidate_id FROM ruling
    UNION SELECT COALESCE(a.marks_log_id, a.log_id), a.candidate_id
        FROM attendance a JOIN sitting s ON s.id = a.sitting_id
        WHERE COALESCE(a.marks_log_id, a.log_id) > s.log_id"""
_PUBLISHED = """
    SELECT p.log_id, r.candidate_id
        FROM publication p JOIN published_result r ON r.publication_id = p.id
    UNION SELECT e.log_id, a.candidate_id
        FROM assessment_edition e JOIN award a ON a.edition_id = e.id"""
_GRADED = """
    SELECT p.log_id, r.candidate_id FROM panel p JOIN rating r ON r.panel_id = p.id
    WHERE r.candidate_id IS NOT NULL"""
_ENTERED = """
    SELECT u.log_id, a.candidate_id
    FROM log_subject u
    JOIN log ON log.id = u.log_id AND log.reason IS NOT NULL
    JOIN sitting s ON s.exam_id = u.exam_id AND s.cohort_id = u.cohort_id AND s.log_id <= u.log_id
    JOIN attendance a ON a.sitting_id = s.id"""


def upgrade() -> None:
    _add_item_edits()
    _add_audiences()
    _sort_reasons(op.get_bind())


def _points(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="RESTRICT")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _add_item_edits() -> None:
    op.add_column("item", _flag("deleted"))
    op.drop_index("ix_item_in_bank", "item")
    in_bank = sa.text("local_exam_id IS NULL AND NOT deleted")
    op.create_index(
        "ix_item_in_bank",
        "item",
        ["folded"],
        unique=True,
        sqlite_where=in_bank,
        postgresql_where=in_bank,
    )
    op.create_table(
        "item_edit",
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("version_before_id", sa.Integer()),
        sa.Column("version_after_id", sa.Integer()),
        sa.Column("status_before", sa.Text()),
        sa.Column("snapshot", sa.JSON(none_as_null=True)),
        sa.Column("seal", sa.Text()),
        _points("item_edit", "log_id", "log"),
        _points("item_edit", "item_id", "item"),
        _points("item_edit", "version_before_id", "item_version"),
        _points("item_edit", "version_after_id", "item_version"),
        sa.PrimaryKeyConstraint("log_id", "item_id", name="pk_item_edit"),
    )
    op.create_index("ix_item_edit_item_id", "item_edit", ["item_id"])


def _add_audiences() -> None:
    op.add_column("log", _flag("for_the_board"))
    op.create_table(
        "log_candidate",
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer(), nullable=False),
        _points("log_candidate", "log_id", "log"),
        _points("log_candidate", "candidate_id", "candidate"),
        sa.PrimaryKeyConstraint("log_id", "candidate_id", name="pk_log_candidate"),
    )
    op.create_index("ix_log_candidate_candidate_id", "log_candidate", ["candidate_id"])


def _by_entry(bank: sa.Connection, query: str) -> dict[int, set[int]]:
    grouped = defaultdict(set)
    for log_id, value in bank.exec_driver_sql(query):
        grouped[log_id].add(value)
    return grouped


def _sort_reasons(bank: sa.Connection) -> None:
    """Tie each private reason to its candidates, and remove those that an erasure left behind."""
    bank.exec_driver_sql(f"UPDATE log SET for_the_board = TRUE WHERE {_FOR_THE_BOARD}")
    singled_out, published = _by_entry(bank, _SINGLED_OUT), _by_entry(bank, _PUBLISHED)
    graded, entered = _by_entry(bank, _GRADED), _by_entry(bank, _ENTERED)
    erased = set(bank.exec_driver_sql("SELECT id FROM candidate WHERE erased").scalars())
    prompted_by = _who_prompted_each_edition(bank, singled_out)
    private = "SELECT id, action FROM log WHERE reason IS NOT NULL AND NOT for_the_board"
    ties, gone = [], []
    for log_id, action in bank.exec_driver_sql(private).all():
        concerned = singled_out[log_id] or published[log_id] or graded[log_id] or entered[log_id]
        about_the_erased = erased & (singled_out[log_id] | prompted_by[log_id])
        if action.startswith("erase") or about_the_erased or (concerned and concerned <= erased):
            gone.append({"id": log_id, "gone": _GONE})
        else:
            ties += [{"log_id": log_id, "candidate_id": n} for n in sorted(concerned - erased)]
    if gone:
        bank.execute(sa.text("UPDATE log SET reason = :gone WHERE id = :id"), gone)
    if ties:
        bank.execute(sa.text("INSERT INTO log_candidate VALUES (:log_id, :candidate_id)"), ties)


def _who_prompted_each_edition(
    bank: sa.Connection, singled_out: dict[int, set[int]]
) -> dict[int, set[int]]:
    """The candidates who were corrected, ruled on or added since their last like edition."""
    series_of_lines = """
        SELECT 'exam', s.exam_id, r.candidate_id, p.log_id
        FROM publication p
        JOIN log ON log.id = p.log_id AND log.action = 'publish'
        JOIN publication_paper x ON x.publication_id = p.id
        JOIN sitting s ON s.id = x.sitting_id
        JOIN published_result r ON r.publication_id = p.id
        UNION SELECT 'assessment', u.assessment_id, a.candidate_id, e.log_id
        FROM assessment_edition e
        JOIN assessment_rules u ON u.id = e.rules_id
        JOIN award a ON a.edition_id = e.id
        ORDER BY 4"""
    acts = defaultdict(list)
    for log_id, candidates in singled_out.items():
        for candidate_id in candidates:
            acts[candidate_id].append(log_id)
    last_edition: dict[tuple[str, int, int], int] = {}
    prompted = defaultdict(set)
    for kind, subject_id, candidate_id, log_id in bank.exec_driver_sql(series_of_lines):
        since = last_edition.get((kind, subject_id, candidate_id), 0)
        last_edition[kind, subject_id, candidate_id] = log_id
        if any(since < act < log_id for act in acts[candidate_id]):
            prompted[log_id].add(candidate_id)
    return prompted
