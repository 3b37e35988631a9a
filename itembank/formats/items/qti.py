"""Reading QTI 2.1 packages."""

import posixpath
import zipfile
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from itembank.domain.marks import TICKS, parse_decimal, parse_marks
from itembank.errors import Problems
from itembank.formats.files import inside
from itembank.formats.items import extras
from itembank.formats.items.markup import inner_html
from itembank.formats.items.pictures import Pictures
from itembank.formats.items.scoring import all_or_nothing, with_rule
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.formats.safe_xml import parse_xml
from itembank.options import File

MANIFEST = "imsmanifest.xml"


def read(file: File, package: zipfile.ZipFile, problems: Problems) -> ItemsFile:
    names = {inside(file, "", n): n for n in package.namelist() if "__MACOSX/" not in n}
    manifests = sorted((n for n in names if posixpath.basename(n) == MANIFEST), key=len)
    if not manifests:
        raise problems.refuse(f"this is not a QTI package: it has no {MANIFEST}.")

    def cited(by: str, href: str) -> str:
        return inside(file, posixpath.dirname(by), unquote(href))

    def xml(name: str) -> Element:
        if name not in names:
            raise problems.refuse(f"the package lists {name}, but does not hold it.")
        return parse_xml(file, package.read(names[name]), name)

    resources: dict[str, Element] = {}
    order: list[str] = []
    for resource in xml(manifests[0]).iter("resource"):
        kind = resource.get("type", "")
        name = cited(manifests[0], resource.get("href", ""))
        if kind.startswith("imsqti_item_xmlv2"):
            resources[name] = resource
        elif kind.startswith(("imsqti_test_xmlv2", "imsqti_assessment_xmlv2")):
            order += [
                cited(name, ref.get("href", "")) for ref in xml(name).iter("assessmentItemRef")
            ]
    if not resources and not order:
        raise problems.refuse("it holds no QTI 2.1 items.", remedy="QTI 1.2 and 3 are not read.")
    items = []
    notes: list[str] = []
    for name in dict.fromkeys([*order, *resources]):

        def picture(href: str, by: str = name) -> bytes | None:
            return package.read(names[found]) if (found := cited(by, href)) in names else None

        resource = resources.get(name, Element("resource"))
        item = read_item(xml(name), resource, picture, notes)
        item = replace(item, place=name)
        items.append(extras.restore(item, resource.findtext(f".//{extras.TAG}"), problems))
    return ItemsFile(file.name, items, notes)


def read_item(
    root: Element, resource: Element, picture: Callable[[str], bytes | None], notes: list[str]
) -> ItemEntry:
    code = root.get("identifier", "")
    interactions = [each for each in root.iter() if each.tag.endswith("Interaction")]
    is_choice = [each.tag for each in interactions] == ["choiceInteraction"]
    choices = interactions[0].findall("simpleChoice") if is_choice else []
    parts = [_stem(root.find("itemBody")), *map(_without_feedback, choices)]
    is_html = any(len(part) for part in parts)
    pictures = Pictures()
    stem, *options = (
        pictures.adopt(inner_html(part), picture) if is_html else (part.text or "").strip()
        for part in parts
    )
    notes += pictures.notes(code)
    tags = {"".join(keyword.itertext()).strip() for keyword in resource.iterfind(".//keyword")}
    topics = ["".join(entry.itertext()).strip() for entry in resource.iterfind(".//taxon/entry")]
    item = ItemEntry(
        code,
        _declared_maximum(root),
        stem=stem or None,
        options=tuple(options) or None,
        html=is_html,
        images=pictures.files or None,
        topic=topics[-1] if topics else None,
        tags=tuple(sorted(tags - {""})) or None,
    )
    if is_choice:
        return _scored(item, root, [choice.get("identifier", "") for choice in choices])
    kinds = dict.fromkeys(each.tag.removesuffix("Interaction") for each in interactions)
    return replace(item, kind=", ".join(kinds) or "no interaction")


def _without_feedback(element: Element) -> Element:
    """A copy without what candidates see only afterwards, and with each interaction's prompt."""
    copy = Element(element.tag, element.attrib)
    copy.text, copy.tail = element.text, element.tail
    if element.tag == "object" and element.get("type", "").startswith("image/"):
        copy.tag = "img"
        copy.attrib = {"src": element.get("data", "")}
        copy.text = None
        return copy
    for each in element:
        if each.tag.endswith("Interaction"):
            for prompt in each.findall("prompt"):
                copy.append(_without_feedback(prompt))
                copy[-1].tag = "div"
        elif not each.tag.startswith(("feedback", "rubric")) or "candidate" in each.get("view", ""):
            copy.append(_without_feedback(each))
            continue
        if len(copy):
            copy[-1].tail = (copy[-1].tail or "") + (each.tail or "")
        else:
            copy.text = (copy.text or "") + (each.tail or "")
    return copy


def _stem(body: Element | None) -> Element:
    stem = Element("div") if body is None else _without_feedback(body)
    loose_text = (stem.text or "") + "".join(each.tail or "" for each in stem)
    # QTI allows only blocks in a body, so a stem of plain words comes in one wrapper.
    wrapped = len(stem) == 1 and stem[0].tag == "div" and not loose_text.strip()
    return stem[0] if wrapped else stem


def _declared_maximum(root: Element) -> int | None:
    texts = [
        root.findtext("outcomeDeclaration[@identifier='MAXSCORE']/defaultValue/value"),
        *(e.get("normalMaximum") for e in root.iterfind("outcomeDeclaration[@identifier='SCORE']")),
        *(mapping.get("upperBound") for mapping in root.iter("mapping")),
    ]
    return next((ticks for text in texts if text and (ticks := parse_marks(text))), None)


def _scored(item: ItemEntry, root: Element, choices: list[str]) -> ItemEntry:
    declaration = root.find("responseDeclaration")
    if declaration is None:
        return replace(item, kind="choice without a key")
    single = declaration.get("cardinality", "single") == "single"
    mapping = declaration.find("mapping")
    if mapping is None:
        right = {
            (value.text or "").strip() for value in declaration.iterfind("correctResponse/value")
        }
        if not right & set(choices):
            return replace(item, kind="choice without a key")
        return _by_matching(item, root, [choice in right for choice in choices], single)
    mapped = {entry.get("mapKey"): entry.get("mappedValue") for entry in mapping}
    default = mapping.get("defaultValue", "0")
    marks = [float(parse_decimal(mapped.get(choice) or default) or 0) for choice in choices]
    floor = parse_decimal(mapping.get("lowerBound", ""))
    if single and floor is not None:
        marks = [max(mark, float(floor)) for mark in marks]
    most = max(marks, default=0) if single else sum(mark for mark in marks if mark > 0)
    item = replace(item, max_ticks=item.max_ticks or parse_marks(f"{most:.6f}") or None)
    if not single and floor != 0:
        return replace(item, kind="choice with its own weights")
    shares = [mark * TICKS / (item.max_ticks or TICKS) for mark in marks]
    return with_rule(item, shares, single=single, kind="choice")


def _by_matching(item: ItemEntry, root: Element, right: list[bool], single: bool) -> ItemEntry:
    """The answer must match. Rules written out in the item may say what that is worth."""
    values = root.iterfind("responseProcessing//setOutcomeValue[@identifier='SCORE']//baseValue")
    awards = {ticks for value in values if (ticks := parse_marks(value.text or ""))}
    gains, losses = [t for t in awards if t > 0], [-t for t in awards if t < 0]
    if len(gains) > 1 or len(losses) > 1:
        return replace(item, kind="choice with its own rules")
    item = all_or_nothing(
        replace(item, max_ticks=item.max_ticks or max(gains, default=None)), right
    )
    key = "|".join(item.key or "") if single else item.key
    return replace(item, key=key, penalty_ticks=sum(losses))
