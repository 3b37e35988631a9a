"""The tables of the staff who sign in, and of their work. Times are in UTC."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Date,
    DateTime,
    Double,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from itembank.domain.staff import Access, Role, Writing
from itembank.store.tables import EnumText, metadata, optional, points_to, required, serial_id

staff = Table(
    "staff",
    metadata,
    serial_id(),
    required("email", Text, unique=True),  # in small letters
    required("removed", Boolean),
    optional("sealed_secret", Text),  # the authenticator's, which only their password opens
    required("last_code_step", BigInteger),  # so that a code works once
    optional("identity", Text, unique=True),  # an OpenID provider's issuer, and their subject
)

staff_grant = Table(
    "staff_grant",
    metadata,
    serial_id(),
    points_to("staff", index=True),
    required("role", EnumText(Role)),
    points_to("exam", nullable=True),
    points_to("assessment", nullable=True),
    points_to("cohort", nullable=True),
    required("papers", JSON),  # the ids of the exams that may be opened
    optional("until", Date),
    required("ended", Boolean),
)

# An invitation, a recovery code or a session. Only its digest is kept.
staff_token = Table(
    "staff_token",
    metadata,
    required("digest", Text, primary_key=True),
    points_to("staff", index=True),
    required("kind", Text),
    required("made_at", DateTime),
    required("used_at", DateTime),
)

# A form in progress, or a file that is ready. Only its session's token opens it.
staff_form = Table(
    "staff_form",
    metadata,
    required("session", Text, primary_key=True),  # its digest
    required("key", Text, primary_key=True),
    required("at", DateTime),
    required("sealed", LargeBinary),
)

access_entry = Table(
    "access_entry",
    metadata,
    serial_id(),
    required("at", DateTime, index=True),
    points_to("staff", nullable=True),
    required("event", EnumText(Access)),
    required("address", Text),
    optional("account", Text),  # for throttling: a few digits of a digest of the email as typed
    optional("page", Text),
    points_to("exam", nullable=True),
    points_to("item", nullable=True),
)

commission = Table(
    "commission",
    metadata,
    serial_id(),
    points_to("staff", index=True),
    required("cell", JSON),
    required("items", Integer),
    required("due", Date),
    required("is_open", Boolean),
    points_to("log", nullable=True),  # which has its brief
)

authorship = Table(
    "authorship",
    metadata,
    points_to("item", primary_key=True, autoincrement=False),
    points_to("staff", index=True),
    points_to("commission", nullable=True),
    required("stage", EnumText(Writing)),
    required("turn", Integer),
)

item_review = Table(
    "item_review",
    metadata,
    serial_id(),
    points_to("item", index=True),
    points_to("staff", index=True),
    required("turn", Integer),
    required("due", Date),
    optional("approves", Boolean),
    points_to("log", nullable=True),  # which has its comment
)

panel_round = Table(
    "panel_round",
    metadata,
    serial_id(),
    points_to("exam"),
    required("number", Integer),
    required("due", Date),
    required("shows_facility", Boolean),
    points_to("panel", nullable=True),  # once it is closed
)

judgement = Table(
    "judgement",
    metadata,
    points_to("panel_round", "round_id", primary_key=True),
    points_to("staff", primary_key=True),
    points_to("item_version", "version_id", primary_key=True),
    optional("answer", Text),
    required("share", Double),
    required("is_carried", Boolean),
)

# A comment on a paper or on results, or the sign-off of an edition. Its text is in the log.
board_note = Table(
    "board_note",
    metadata,
    points_to("log", primary_key=True, autoincrement=False),
    points_to("staff"),
    points_to("assessment"),
    points_to("cohort"),
    points_to("exam", nullable=True),
    points_to("item", nullable=True),
    points_to("assessment_edition", "edition_id", nullable=True),
)
