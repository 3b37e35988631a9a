"""Items as a table, as Moodle XML or as a QTI package."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.domain.item import Item
from itembank.formats.items import moodle_xml, qti_package, table
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, table_bytes
from itembank.results.common import Exported
from itembank.store.transaction import Transaction
from itembank.wording import count, listing

PACKAGES = (".xml", ".zip")


def export_items(tx: Transaction, to: Destination) -> Exported:
    versions = store.items.with_images(tx, store.items.everything(tx))
    return write_items([replace(each.item, code=each.name) for each in versions], to, "Items")


def write_items(items: Sequence[Item], to: Destination, title: str) -> Exported:
    suffix = to.need_suffix((*SUFFIXES, *PACKAGES))
    notes = []
    differ: list[str] = []
    pictures: dict[str, bytes] = {}
    if suffix == ".xml":
        data, differ = moodle_xml.write(items)
    elif suffix == ".zip":
        data, differ = qti_package.write(items, title)
    else:
        rows, pictures = table.rows(items, f"{to.stem}_images")
        data = table_bytes(suffix, rows, title)
    if pictures:
        notes.append("Keep the folder of pictures beside the table.")
    if differ:
        notes.append(f"Another system will not mark these as the bank does: {listing(differ)}.")
    if suffix == ".xml" and (plug_in := moodle_xml.needing_plug_in(items)):
        notes.append(
            f"Moodle needs its all-or-nothing multiple choice plug-in for {listing(plug_in)}."
        )
    return Exported(
        file=to.deliver(data, pictures),
        summary=f"Wrote {count(len(items), 'item')} to {to}.",
        notes=tuple(notes),
    )
