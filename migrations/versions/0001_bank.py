"""The bank."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_MARKS = "CAST({} AS DOUBLE PRECISION) / 18018000"
_SITTING = "s.id AS sitting_id, e.code AS exam, c.code AS cohort, s.first_day AS date, s.resit"
_OF_SITTING = """
    JOIN exam e ON e.id = s.exam_id
    JOIN cohort c ON c.id = s.cohort_id
    WHERE s.status = 'current'"""
_VIEWS = {
    "sitting_history": f"""
        SELECT {_SITTING},
            (SELECT COUNT(*) FROM score WHERE sitting_id = s.id) AS candidates,
            (SELECT AVG(CAST(ticks AS DOUBLE PRECISION) / NULLIF(available_ticks, 0))
                FROM score WHERE sitting_id = s.id) AS mean_score
        FROM sitting s {_OF_SITTING}""",
    "item_history": f"""
        SELECT {_SITTING}, i.id AS item_id, i.code AS item, v.number AS version, i.topic,
            n.responses,
            CAST(n.earned_ticks AS DOUBLE PRECISION) / v.max_ticks AS successes,
            n.responses - CAST(n.earned_ticks AS DOUBLE PRECISION) / v.max_ticks AS failures,
            CAST(n.earned_ticks AS DOUBLE PRECISION) / v.max_ticks / NULLIF(n.responses, 0)
                AS facility,
            n.discrimination
        FROM item_count n
        JOIN item_version v ON v.id = n.version_id
        JOIN item i ON i.id = v.item_id
        JOIN sitting s ON s.id = n.sitting_id {_OF_SITTING} AND n.in_history""",
    "candidate_history": f"""
        SELECT {_SITTING}, p.code AS candidate, p.person,
            {_MARKS.format("t.ticks")} AS marks,
            {_MARKS.format("t.available_ticks")} AS total_marks
        FROM score t
        JOIN candidate p ON p.id = t.candidate_id
        JOIN sitting s ON s.id = t.sitting_id {_OF_SITTING}""",
    "imported_response": f"""
        SELECT {_SITTING}, p.code AS candidate, r.position, i.code AS item,
            {_MARKS.format("r.ticks")} AS marks, r.answer
        FROM response r
        JOIN attendance a ON a.id = r.attendance_id
        JOIN candidate p ON p.id = a.candidate_id
        JOIN sitting s ON s.id = a.sitting_id
        JOIN exam_item x ON x.exam_id = s.exam_id AND x.position = r.position
        JOIN item_version v ON v.id = x.version_id
        JOIN item i ON i.id = v.item_id {_OF_SITTING}""",
}


def _points(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="RESTRICT")


def upgrade() -> None:
    op.create_table(
        "cohort",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cohort"),
        sa.UniqueConstraint("folded", name="uq_cohort_folded"),
    )
    op.create_table(
        "exam",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text()),
        sa.Column("assembly", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("id", name="pk_exam"),
        sa.UniqueConstraint("folded", name="uq_exam_folded"),
    )
    op.create_table(
        "log",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_log"),
    )
    op.create_table(
        "candidate",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("person", sa.Text()),
        sa.Column("erased", sa.Boolean(), nullable=False),
        _points("candidate", "cohort_id", "cohort"),
        sa.PrimaryKeyConstraint("id", name="pk_candidate"),
        sa.UniqueConstraint("cohort_id", "code", name="uq_candidate_cohort_id_code"),
    )
    op.create_table(
        "item",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("local_exam_id", sa.Integer()),
        sa.Column("topic", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.CheckConstraint("status IN ('active', 'held', 'retired')", name="ck_item_status"),
        _points("item", "local_exam_id", "exam"),
        sa.PrimaryKeyConstraint("id", name="pk_item"),
    )
    op.create_index(
        "ix_item_in_bank",
        "item",
        ["folded"],
        unique=True,
        sqlite_where=sa.text("local_exam_id IS NULL"),
        postgresql_where=sa.text("local_exam_id IS NULL"),
    )
    op.create_table(
        "panel",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        _points("panel", "exam_id", "exam"),
        _points("panel", "log_id", "log"),
        sa.PrimaryKeyConstraint("id", name="pk_panel"),
    )
    op.create_table(
        "publication",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("edition", sa.Integer(), nullable=False),
        sa.Column("program_version", sa.Text(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        _points("publication", "log_id", "log"),
        sa.PrimaryKeyConstraint("id", name="pk_publication"),
    )
    op.create_table(
        "sitting",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("first_day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("date_assumed", sa.Boolean(), nullable=False),
        sa.Column("resit", sa.Boolean(), nullable=False),
        sa.Column("counts_only", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("origin_id", sa.Integer()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "status IN ('current', 'superseded', 'withdrawn')", name="ck_sitting_status"
        ),
        _points("sitting", "cohort_id", "cohort"),
        _points("sitting", "exam_id", "exam"),
        _points("sitting", "log_id", "log"),
        _points("sitting", "origin_id", "sitting"),
        sa.PrimaryKeyConstraint("id", name="pk_sitting"),
    )
    op.create_index("ix_sitting_digest", "sitting", ["digest"])
    op.create_index(
        "ix_sitting_first",
        "sitting",
        ["exam_id", "cohort_id"],
        unique=True,
        sqlite_where=sa.text("status = 'current' AND NOT resit"),
        postgresql_where=sa.text("status = 'current' AND NOT resit"),
    )
    op.create_table(
        "standard",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("pass_mark", sa.Double(), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.Column("superseded", sa.Boolean(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        _points("standard", "exam_id", "exam"),
        _points("standard", "log_id", "log"),
        sa.PrimaryKeyConstraint("id", name="pk_standard"),
    )
    op.create_index(
        "ix_standard_current",
        "standard",
        ["exam_id"],
        unique=True,
        sqlite_where=sa.text("NOT superseded"),
        postgresql_where=sa.text("NOT superseded"),
    )
    op.create_table(
        "attendance",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.Column("marks_log_id", sa.Integer()),
        _points("attendance", "candidate_id", "candidate"),
        _points("attendance", "log_id", "log"),
        _points("attendance", "marks_log_id", "log"),
        _points("attendance", "sitting_id", "sitting"),
        sa.PrimaryKeyConstraint("id", name="pk_attendance"),
        sa.UniqueConstraint(
            "sitting_id", "candidate_id", name="uq_attendance_sitting_id_candidate_id"
        ),
    )
    op.create_index("ix_attendance_candidate_id", "attendance", ["candidate_id"])
    op.create_table(
        "imported_count",
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("successes", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        _points("imported_count", "sitting_id", "sitting"),
        sa.PrimaryKeyConstraint("sitting_id", "position", name="pk_imported_count"),
    )
    op.create_table(
        "item_tag",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        _points("item_tag", "item_id", "item"),
        sa.PrimaryKeyConstraint("item_id", "tag", name="pk_item_tag"),
    )
    op.create_table(
        "item_version",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("max_ticks", sa.BigInteger(), nullable=False),
        sa.Column("step_ticks", sa.BigInteger()),
        sa.Column("key", sa.Text()),
        sa.Column("marking", sa.Text(), nullable=False),
        sa.Column("penalty_ticks", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text()),
        sa.Column("stem", sa.Text()),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("html", sa.Boolean(), nullable=False),
        sa.CheckConstraint("marking IN ('all', 'per-option')", name="ck_item_version_marking"),
        sa.CheckConstraint("max_ticks > 0 AND penalty_ticks >= 0", name="ck_item_version_marks"),
        _points("item_version", "item_id", "item"),
        sa.PrimaryKeyConstraint("id", name="pk_item_version"),
        sa.UniqueConstraint("item_id", "number", name="uq_item_version_item_id_number"),
    )
    op.create_index(
        "ix_item_version_current",
        "item_version",
        ["item_id"],
        unique=True,
        sqlite_where=sa.text("is_current"),
        postgresql_where=sa.text("is_current"),
    )
    op.create_table(
        "log_subject",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.Column("exam_id", sa.Integer()),
        sa.Column("cohort_id", sa.Integer()),
        sa.Column("item_id", sa.Integer()),
        _points("log_subject", "cohort_id", "cohort"),
        _points("log_subject", "exam_id", "exam"),
        _points("log_subject", "item_id", "item"),
        _points("log_subject", "log_id", "log"),
        sa.PrimaryKeyConstraint("id", name="pk_log_subject"),
    )
    op.create_index("ix_log_subject_log_id", "log_subject", ["log_id"])
    op.create_table(
        "mark_count",
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("ticks", sa.BigInteger(), nullable=False),
        sa.Column("responses", sa.Integer(), nullable=False),
        _points("mark_count", "sitting_id", "sitting"),
        sa.PrimaryKeyConstraint("sitting_id", "position", "ticks", name="pk_mark_count"),
    )
    op.create_table(
        "publication_paper",
        sa.Column("publication_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("standard_id", sa.Integer(), nullable=False),
        _points("publication_paper", "publication_id", "publication"),
        _points("publication_paper", "sitting_id", "sitting"),
        _points("publication_paper", "standard_id", "standard"),
        sa.PrimaryKeyConstraint("publication_id", "number", name="pk_publication_paper"),
    )
    op.create_index("ix_publication_paper_sitting_id", "publication_paper", ["sitting_id"])
    op.create_table(
        "published_result",
        sa.Column("publication_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("candidate_id", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("marks", sa.Double()),
        sa.Column("score", sa.Double()),
        sa.Column("theta", sa.Double()),
        sa.Column("sem", sa.Double()),
        sa.Column("p_value", sa.Double()),
        sa.Column("p_exact", sa.Double()),
        sa.Column("p_competent", sa.Double()),
        sa.Column("passed", sa.Boolean()),
        sa.Column("decision", sa.Text()),
        sa.Column("stations_passed", sa.Integer()),
        _points("published_result", "candidate_id", "candidate"),
        _points("published_result", "publication_id", "publication"),
        sa.PrimaryKeyConstraint("publication_id", "number", name="pk_published_result"),
    )
    op.create_index("ix_published_result_candidate_id", "published_result", ["candidate_id"])
    op.create_table(
        "score",
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer(), nullable=False),
        sa.Column("ticks", sa.BigInteger(), nullable=False),
        sa.Column("available_ticks", sa.BigInteger(), nullable=False),
        sa.Column("scale_ticks", sa.BigInteger()),
        _points("score", "candidate_id", "candidate"),
        _points("score", "sitting_id", "sitting"),
        sa.PrimaryKeyConstraint("sitting_id", "candidate_id", name="pk_score"),
    )
    op.create_table(
        "correction",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer()),
        sa.Column("candidate_id", sa.Integer()),
        sa.Column("version_id", sa.Integer()),
        sa.Column("ticks", sa.BigInteger()),
        sa.Column("log_id", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "kind IN ('drop', 'key', 'credit', 'mark', 'set-aside', 'undo')",
            name="ck_correction_kind",
        ),
        _points("correction", "candidate_id", "candidate"),
        _points("correction", "log_id", "log"),
        _points("correction", "sitting_id", "sitting"),
        _points("correction", "version_id", "item_version"),
        sa.PrimaryKeyConstraint("id", name="pk_correction"),
    )
    op.create_index("ix_correction_sitting_id", "correction", ["sitting_id"])
    op.create_table(
        "exam_item",
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        _points("exam_item", "exam_id", "exam"),
        _points("exam_item", "version_id", "item_version"),
        sa.PrimaryKeyConstraint("exam_id", "position", name="pk_exam_item"),
        sa.UniqueConstraint("version_id", "exam_id", name="uq_exam_item_version_id_exam_id"),
    )
    op.create_table(
        "item_count",
        sa.Column("sitting_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("in_history", sa.Boolean(), nullable=False),
        sa.Column("responses", sa.Integer(), nullable=False),
        sa.Column("earned_ticks", sa.BigInteger(), nullable=False),
        sa.Column("variance", sa.Double(), nullable=False),
        sa.Column("discrimination", sa.Double()),
        _points("item_count", "sitting_id", "sitting"),
        _points("item_count", "version_id", "item_version"),
        sa.PrimaryKeyConstraint("sitting_id", "position", name="pk_item_count"),
    )
    op.create_index("ix_item_count_version_id", "item_count", ["version_id"])
    op.create_table(
        "item_image",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        _points("item_image", "version_id", "item_version"),
        sa.PrimaryKeyConstraint("version_id", "name", name="pk_item_image"),
    )
    op.create_table(
        "rating",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("panel_id", sa.Integer(), nullable=False),
        sa.Column("judge", sa.Text()),
        sa.Column("version_id", sa.Integer()),
        sa.Column("candidate_id", sa.Integer()),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        _points("rating", "candidate_id", "candidate"),
        _points("rating", "panel_id", "panel"),
        _points("rating", "version_id", "item_version"),
        sa.PrimaryKeyConstraint("id", name="pk_rating"),
    )
    op.create_index("ix_rating_panel_id", "rating", ["panel_id"])
    op.create_table(
        "response",
        sa.Column("attendance_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("ticks", sa.BigInteger()),
        sa.Column("answer", sa.Text()),
        _points("response", "attendance_id", "attendance"),
        sa.PrimaryKeyConstraint("attendance_id", "position", name="pk_response"),
        sqlite_with_rowid=False,
    )
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
