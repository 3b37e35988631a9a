"""Record reasons' audiences, edits, rounds, class lists, kinds of exam, pilots, forms and staff.

No published figure is computed again. `itembank.bank.upkeep.upgrading` takes the last steps.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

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
    views = _drop_views(op.get_bind())
    _add_item_edits()
    _add_audiences()
    _sort_reasons(op.get_bind())
    _add_rounds()
    editions = _Editions(op.get_bind())
    editions.record_rounds()
    editions.record_referrals()
    editions.record_kept_passes()
    editions.record_voids()
    _finish_rulings()
    _add_class_lists()
    _add_kinds_of_exam()
    op.add_column("item", sa.Column("doubts", sa.Text()))
    _add_the_rasch_p_value()
    _add_own_pass_marks()
    _create("exposed_item", [_key("sitting_id"), _key("item_id")], "sitting_id item_id")
    _create("heading_mapping", [], "id", name=sa.Text(), folded=sa.Text(), pairs=sa.JSON())
    _add_standards_by_cohort()
    _add_forms(op.get_bind())
    _search_without_accents(op.get_bind())
    _add_staff()
    _add_their_work()
    for statement in views:
        op.get_bind().exec_driver_sql(statement)


def _drop_views(bank: sa.Connection) -> list[str]:
    """SQLite cannot build a table again under a view. Return the statements that restore them."""
    if bank.dialect.name != "sqlite":
        return []
    views = bank.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'view'").all()
    for name, _ in views:
        bank.exec_driver_sql(f"DROP VIEW {bank.dialect.identifier_preparer.quote(name)}")
    return [statement for _, statement in views]


def _search_without_accents(bank: sa.Connection) -> None:
    letters = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}
    plain = str.maketrans(dict.fromkeys("'`\u00b4\u02bc\u2018\u2019", "") | letters)
    changed = []
    for item_id, words in bank.execute(sa.text("SELECT item_id, words FROM item_words")).all():
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words))
        if (now := unicodedata.normalize("NFC", bare).translate(plain)) != words:
            changed.append({"id": item_id, "words": now})
    if changed:
        bank.execute(sa.text("UPDATE item_words SET words = :words WHERE item_id = :id"), changed)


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
        if action.startswith("erase") or erased & (prompted_by[log_id] or concerned):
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


def _key(name: str, target: str = "", *, nullable: bool = False) -> tuple[str, str, bool]:
    return name, target or name.removesuffix("_id"), nullable


def _create(
    table: str,
    keys: Sequence[tuple[str, str, bool]],
    primary: str,
    optional: str = "",
    unique: str = "",
    **plain: Any,
) -> None:
    """Create a table of foreign keys and plain columns. A primary key `id` is serial."""
    own_id = [sa.Column("id", sa.Integer(), nullable=False)] if primary == "id" else []
    op.create_table(
        table,
        *own_id,
        *(
            sa.Column(name, sa.Integer(), nullable=nullable, autoincrement=False)
            for name, _, nullable in keys
        ),
        *(sa.Column(name, kind, nullable=name in optional.split()) for name, kind in plain.items()),
        *(sa.UniqueConstraint(name, name=f"uq_{table}_{name}") for name in unique.split()),
        *(_points(table, name, target) for name, target, _ in keys),
        sa.PrimaryKeyConstraint(*primary.split(), name=f"pk_{table}"),
    )


def _add_staff() -> None:
    text, time, flag, staff = sa.Text(), sa.DateTime(), sa.Boolean(), _key("staff_id")
    exam, item = _key("exam_id", nullable=True), _key("item_id", nullable=True)
    ways_in = {"sealed_secret": text, "last_code_step": sa.BigInteger(), "identity": text}
    optional, unique = "sealed_secret identity", "email identity"
    _create("staff", [], "id", optional, unique, email=text, removed=flag, **ways_in)
    scope = [exam, _key("assessment_id", nullable=True), _key("cohort_id", nullable=True)]
    terms = {"role": text, "papers": sa.JSON(), "until": sa.Date(), "ended": flag}
    _create("staff_grant", [staff, *scope], "id", "until", "", **terms)
    _create("staff_token", [staff], "digest", digest=text, kind=text, made_at=time, used_at=time)
    _create("staff_form", [], "session key", session=text, key=text, at=time, sealed=sa.LargeBinary)
    about = [_key("staff_id", nullable=True), exam, item]
    said = dict.fromkeys(("event", "address", "account", "page"), text)
    _create("access_entry", about, "id", "account page", "", at=time, **said)
    for table in ("staff_grant", "staff_token"):
        op.create_index(f"ix_{table}_staff_id", table, ["staff_id"])
    op.create_index("ix_access_entry_at", "access_entry", ["at"])


def _add_their_work() -> None:
    text, whole, day, flag = sa.Text(), sa.Integer(), sa.Date(), sa.Boolean()
    staff, item = _key("staff_id"), _key("item_id")
    said = _key("log_id", nullable=True)
    asked = {"cell": sa.JSON(), "items": whole, "due": day, "is_open": flag}
    _create("commission", [staff, said], "id", "", "", **asked)
    written = [item, staff, _key("commission_id", nullable=True)]
    _create("authorship", written, "item_id", stage=text, turn=whole)
    verdict = {"turn": whole, "due": day, "approves": flag}
    _create("item_review", [item, staff, said], "id", "approves", "", **verdict)
    panel = [_key("exam_id"), _key("panel_id", nullable=True)]
    _create("panel_round", panel, "id", number=whole, due=day, shows_facility=flag)
    judged = [_key("round_id", "panel_round"), staff, _key("version_id", "item_version")]
    rating = {"answer": text, "share": sa.Double(), "is_carried": flag}
    _create("judgement", judged, "round_id staff_id version_id", "answer", "", **rating)
    noted = [_key("log_id"), staff, _key("assessment_id"), _key("cohort_id")]
    noted += [_key("exam_id", nullable=True), _key("item_id", nullable=True)]
    _create(
        "board_note", [*noted, _key("edition_id", "assessment_edition", nullable=True)], "log_id"
    )
    for table in ("commission", "authorship", "item_review"):
        op.create_index(f"ix_{table}_staff_id", table, ["staff_id"])
    op.create_index("ix_item_review_item_id", "item_review", ["item_id"])


def _add_rounds() -> None:
    round_id, log_id, cohort_id = _key("round_id"), _key("log_id"), _key("cohort_id")
    sitting_id, candidate_id = _key("sitting_id"), _key("candidate_id")
    ended = _key("ended_log_id", "log", nullable=True)
    scope = _key("round_id", nullable=True), _key("assessment_id", nullable=True)
    _create("round", [cohort_id, log_id, ended], "id", number=sa.Integer())
    paper = [round_id, _key("exam_id"), _key("sitting_id", nullable=True)]
    _create("round_paper", paper, "round_id position", position=sa.Integer())
    _create("round_follow_up", [round_id, sitting_id], "round_id sitting_id")
    _create("round_parent", [round_id, _key("parent_id", "round")], "round_id parent_id")
    _create(
        "referral", [sitting_id, candidate_id, round_id, log_id], "sitting_id candidate_id round_id"
    )
    _create("kept_pass", [candidate_id, *scope, log_id, ended], "id")
    accepted = [cohort_id, *scope, _key("candidate_id", nullable=True), log_id]
    _create("acceptance", accepted, "id", code=sa.Text(), subject=sa.Text())
    look = {"look": sa.Integer(), "rules_version": sa.Integer()}
    _create(
        "publication_round", [_key("publication_id"), round_id], "publication_id", "", "", **look
    )
    for table, column in (
        ("round", "cohort_id"),
        ("kept_pass", "candidate_id"),
        ("acceptance", "cohort_id"),
        ("publication_round", "round_id"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
    op.add_column("ruling", sa.Column("component", sa.Text()))
    _create("void_round", [_key("ruling_id"), round_id], "ruling_id round_id")


def _finish_rulings() -> None:
    """A void attempt had a row for each of its papers, and now has one."""
    op.execute("DELETE FROM ruling WHERE id NOT IN (SELECT MIN(id) FROM ruling GROUP BY log_id)")
    with op.batch_alter_table("ruling") as ruling:
        ruling.drop_constraint("fk_ruling_sitting_id", type_="foreignkey")
        ruling.drop_column("sitting_id")
        ruling.drop_constraint(op.f("ck_ruling_kind"), type_="check")
        kinds = "kind IN ('void', 'outcome', 'undo', 'pending', 'rejected')"
        ruling.create_check_constraint(op.f("ck_ruling_kind"), kinds)


def _add_class_lists() -> None:
    op.add_column("cohort", _flag("erased"))
    status = sa.Column("status", sa.Text(), nullable=False, server_default="active")
    op.add_column("candidate", status)
    op.add_column("candidate", _flag("listed"))
    named = {"name": sa.Text(), "value": sa.Text()}
    _create("candidate_attribute", [_key("candidate_id")], "candidate_id name", "", "", **named)
    _create("candidate_edit", [_key("candidate_id"), _key("log_id")], "id", field=sa.Text())
    for column in ("before", "after"):
        op.add_column("candidate_edit", sa.Column(column, sa.Text()))
    for table, column in (
        ("candidate", "person"),
        ("candidate", "code"),
        ("candidate_edit", "candidate_id"),
        ("rating", "candidate_id"),  # or erasing each candidate would search the whole table
        ("score", "candidate_id"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _add_the_rasch_p_value() -> None:
    """Earlier editions allowed for no other error."""
    op.add_column("published_result", sa.Column("p_rasch", sa.Double()))
    op.execute("UPDATE published_result SET p_rasch = p_value")


def _add_own_pass_marks() -> None:
    op.add_column("published_result", sa.Column("own_pass_marks", sa.Double()))


def _add_kinds_of_exam() -> None:
    op.add_column("exam", sa.Column("kind", sa.Text(), nullable=False, server_default="paper"))
    op.add_column("exam_item", _flag("pilot"))


def _add_standards_by_cohort() -> None:
    op.drop_index("ix_standard_current", "standard")
    with op.batch_alter_table("standard") as standard:
        standard.add_column(sa.Column("cohort_id", sa.Integer()))
        standard.create_foreign_key(
            "fk_standard_cohort_id", "cohort", ["cohort_id"], ["id"], ondelete="RESTRICT"
        )
    for name, condition, columns in (
        ("ix_standard_current", "NOT superseded AND cohort_id IS NULL", ["exam_id"]),
        ("ix_standard_of_cohort", "NOT superseded", ["exam_id", "cohort_id"]),
    ):
        where = sa.text(condition)
        op.create_index(
            name, "standard", columns, unique=True, sqlite_where=where, postgresql_where=where
        )


def _add_forms(bank: sa.Connection) -> None:
    """A component had one form for its first sit, and at most one more for resits."""
    with op.batch_alter_table("assessment_part") as part:
        part.add_column(sa.Column("form", sa.Integer(), nullable=False, server_default="0"))
        part.drop_constraint("pk_assessment_part", type_="primary")
        part.create_primary_key("pk_assessment_part", ["edition_id", "component", "round", "form"])
    rules = sa.table("assessment_rules", sa.column("id"), sa.column("snapshot", sa.JSON()))
    for rules_id, snapshot in bank.execute(sa.select(rules)).all():
        for component in snapshot["rules"]["components"]:
            resits = component.pop("resits", None)
            component["forms"] = [component.pop("exams")]
            component["resit_forms"] = [resits] if resits else []
        changed = rules.update().values(snapshot=snapshot | {"version": 2})
        bank.execute(changed.where(rules.c.id == rules_id))


class _Editions:
    """The published results of a bank that has no rounds."""

    def __init__(self, bank: sa.Connection) -> None:
        self.bank, self.tables = bank, sa.MetaData()
        self.tables.reflect(bank)
        self.sittings = {row.id: row for row in self.rows("sitting")}
        self.editions = self.rows("publication")
        self.papers: dict[int, list[Any]] = defaultdict(list)
        for row in self.rows("publication_paper"):
            self.papers[row.publication_id].append(self.sittings[row.sitting_id])
        self.round_of: dict[int, int] = {}  # by edition
        self.first_papers: dict[int, list[Any]] = {}  # by round

    def rows(self, name: str, *conditions: str) -> Sequence[Any]:
        table = self.tables.tables[name]
        query = sa.select(table).where(*map(sa.text, conditions)).order_by(*table.primary_key)
        return self.bank.execute(query).all()

    def insert(self, name: str, **values: object) -> int:
        inserted = self.bank.execute(self.tables.tables[name].insert().values(values))
        return inserted.inserted_primary_key[0] if inserted.inserted_primary_key else 0

    def update(self, name: str, row_id: int, **values: object) -> None:
        self.bank.execute(self.tables.tables[name].update().filter_by(id=row_id).values(values))

    def record_rounds(self) -> None:
        """Each series of editions becomes a round, or the second look at one."""
        rounds: dict[frozenset[int], int] = {}
        by_first_rules = set()
        for edition in self.editions:
            papers, findings = self.papers[edition.id], edition.snapshot["findings"]
            first_papers = papers[:-1] if _is_second(edition) else papers
            key = frozenset(map(_origin, first_papers))
            if key not in rounds:
                rounds[key] = self._add_round(first_papers, edition.log_id)
            round_id = self.round_of[edition.id] = rounds[key]
            # An edition that held the fit of one by version 0.1.0 held its rules too.
            fit = round_id, _is_second(edition), repr(findings["model"]), findings["min_stations"]
            if edition.program_version == "0.1.0":
                by_first_rules.add(fit)
            self.insert(
                "publication_round",
                publication_id=edition.id,
                round_id=round_id,
                look=2 if _is_second(edition) else 1,
                rules_version=1 if fit in by_first_rules else 2,
            )
        second_looks = filter(_is_second, self.editions)
        follow_ups = {self.round_of[each.id]: self.papers[each.id][-1] for each in second_looks}
        for round_id, paper in follow_ups.items():
            self.insert("round_follow_up", round_id=round_id, sitting_id=_origin(paper))
        for part in self.rows("assessment_part"):  # a later edition's numbers come last
            round_id = self.round_of[part.publication_id]
            if self.first_papers[round_id][0].resit and part.round > 1:
                self.update("round", round_id, number=part.round)

    def _add_round(self, papers: Sequence[Any], log_id: int) -> int:
        cohort_id, number = papers[0].cohort_id, 1
        for paper in (each for each in papers if each.resit):
            own = (
                s
                for s in self.sittings.values()
                if (s.exam_id, s.cohort_id) == (paper.exam_id, cohort_id)
            )
            earlier = sum(
                s.resit and s.status == "current" and s.first_day < paper.first_day for s in own
            )
            number = max(number, earlier + 2)
        round_id = self.insert("round", cohort_id=cohort_id, number=number, log_id=log_id)
        for position, paper in enumerate(papers, 1):
            place = {"position": position, "exam_id": paper.exam_id, "sitting_id": _origin(paper)}
            self.insert("round_paper", round_id=round_id, **place)
        self.first_papers[round_id] = list(papers)
        return round_id

    def record_referrals(self) -> None:
        """Someone whom no first look deferred, or whose script was already used, gets none."""
        deferred = defaultdict(set)
        for line in self.rows("published_result", "outcome = 'deferred'"):
            deferred[self.round_of[line.publication_id]].add(line.candidate_id)
        with_a_first_look = {
            self.round_of[each.id] for each in self.editions if not _is_second(each)
        }
        used = set()
        for edition in filter(_is_second, self.editions):
            round_id, paper = self.round_of[edition.id], _origin(self.papers[edition.id][-1])
            decided = self.rows(
                "published_result", f"publication_id = {edition.id}", "marks IS NOT NULL"
            )
            for candidate_id in (line.candidate_id for line in decided):
                was_deferred = (
                    candidate_id in deferred[round_id] or round_id not in with_a_first_look
                )
                if was_deferred and (paper, candidate_id) not in used:
                    used.add((paper, candidate_id))
                    keys = {"sitting_id": paper, "candidate_id": candidate_id, "round_id": round_id}
                    self.insert("referral", **keys, log_id=edition.log_id)

    def record_kept_passes(self) -> None:
        in_edition, in_awards = defaultdict(set), defaultdict(set)
        for line in self.rows("published_result", "pass_kept"):
            in_edition[line.publication_id].add(line.candidate_id)
        for award in self.rows("award", "outcome = 'pass'"):
            if award.snapshot["award"].get("pass_kept"):
                in_awards[award.edition_id].add(award.candidate_id)
        by_look: dict[tuple[int, bool], set[int]] = defaultdict(set)
        rounds, assessments = defaultdict(list), defaultdict(list)
        for edition in self.editions:
            round_id = self.round_of[edition.id]
            by_look[round_id, _is_second(edition)] = in_edition[edition.id]
            rounds[round_id].append(
                (edition.log_id, by_look[round_id, False] | by_look[round_id, True])
            )
        assessment_of = {row.id: row.assessment_id for row in self.rows("assessment_rules")}
        for row in self.rows("assessment_edition"):
            assessments[assessment_of[row.rules_id], row.cohort_id].append(
                (row.log_id, in_awards[row.id])
            )
        for round_id, history in rounds.items():
            self._keep(history, round_id=round_id)
        for (assessment_id, _), history in assessments.items():
            self._keep(history, assessment_id=assessment_id)

    def _keep(self, history: Iterable[tuple[int, set[int]]], **scope: int) -> None:
        """Record each run of editions in which a pass was kept."""
        standing: dict[int, int] = {}
        for log_id, kept in history:
            for candidate_id in standing.keys() - kept:
                self.update("kept_pass", standing.pop(candidate_id), ended_log_id=log_id)
            for candidate_id in sorted(kept - standing.keys()):
                standing[candidate_id] = self.insert(
                    "kept_pass", candidate_id=candidate_id, log_id=log_id, **scope
                )

    def record_voids(self) -> None:
        """A void attempt was known by its papers, even if they were withdrawn and loaded again."""
        voids = defaultdict(list)
        for ruling in self.rows("ruling", "sitting_id IS NOT NULL"):
            voids[ruling.log_id].append(ruling)
        for rows in voids.values():
            void = [self.sittings[row.sitting_id] for row in rows]
            own = {n for n, papers in self.first_papers.items() if _overlap(void, papers)}
            own = own or {self._unpublished_round(void, rows[0].log_id)}
            for round_id in sorted(own):
                self.insert("void_round", ruling_id=rows[0].id, round_id=round_id)
            self.update("ruling", rows[0].id, component=self._component(rows[0], void[0].exam_id))

    def _unpublished_round(self, void: Sequence[Any], log_id: int) -> int:
        current = [sitting for sitting in self.sittings.values() if sitting.status == "current"]
        papers = [next((s for s in current if _overlap([paper], [s])), paper) for paper in void]
        return self._add_round(papers, log_id)

    def _component(self, ruling: Any, exam_id: int) -> str | None:
        then = f"assessment_id = {ruling.assessment_id}", f"log_id < {ruling.log_id}"
        components = self.rows("assessment_rules", *then)[-1].snapshot["rules"]["components"]
        named = (
            each for each in components if exam_id in (*each["exams"], *each.get("resits", ()))
        )
        return next((each["name"] for each in named), None)


def _is_second(edition: Any) -> bool:
    return edition.snapshot["findings"]["second_look"] is not None


def _origin(sitting: Any) -> int:
    return sitting.origin_id or sitting.id


def _overlap(some: Sequence[Any], others: Sequence[Any]) -> bool:
    """Return whether any two of the sittings are the same occasion."""

    def same(a: Any, b: Any) -> bool:
        alike = (a.exam_id, a.cohort_id, a.resit) == (b.exam_id, b.cohort_id, b.resit)
        same_days = a.first_day <= b.last_day and b.first_day <= a.last_day
        return _origin(a) == _origin(b) or (alike and (same_days or not a.resit))

    return any(same(a, b) for a in some for b in others)
