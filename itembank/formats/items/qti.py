"""Reading QTI packages."""

import posixpath
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from itembank.domain.marks import TICKS, parse_marks, to_marks
from itembank.errors import Problems
from itembank.formats.files import inside
from itembank.formats.items import extras, qti12
from itembank.formats.items.markup import inner_html
from itembank.formats.items.pictures import Pictures
from itembank.formats.items.qti_rules import rule_of
from itembank.formats.items.scoring import Unreadable, by_scores, scores_of
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.formats.safe_xml import parse_xml
from itembank.options import File
from itembank.wording import marks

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
    order: dict[str, Element] = {}
    items: list[ItemEntry] = []
    notes: list[str] = []

    def finder(by: str) -> Callable[[str], bytes | None]:
        return lambda href: package.read(names[at]) if (at := cited(by, href)) in names else None

    for resource in xml(manifests[0]).iter("resource"):
        kind = resource.get("type", "")
        name = cited(manifests[0], resource.get("href", ""))
        if kind.startswith("imsqti_item_xmlv2"):
            resources[name] = resource
        elif kind.startswith(("imsqti_test_xmlv2", "imsqti_assessment_xmlv2")):
            order |= {
                cited(name, r.get("href", "")): r for r in xml(name).iter("assessmentItemRef")
            }
        elif kind.startswith("imsqti_xmlv1"):
            hrefs = [resource.get("href"), *(each.get("href") for each in resource.findall("file"))]
            root = xml(cited(manifests[0], next(filter(None, hrefs), "")))
            items += qti12.read_items(root, finder(manifests[0]), notes)
    if not (resources or order or items):
        raise problems.refuse("it holds no items in QTI 1.2 or 2.1.", remedy="QTI 3 is not read.")
    for name in dict.fromkeys([*order, *resources]):
        resource = resources.get(name, Element("resource"))
        item = replace(read_item(xml(name), resource, finder(name), notes), place=name)
        item = extras.restore(item, resource.findtext(f".//{extras.TAG}"), problems)
        items.append(_weighted(item, order[name], notes) if name in order else item)
    return ItemsFile(file.name, items, notes)


def _weighted(item: ItemEntry, reference: Element, notes: list[str]) -> ItemEntry:
    """A test may multiply an item's marks."""
    weights = {parse_marks(each.get("value", "")) for each in reference.findall("weight")}
    if weights <= {TICKS}:
        return item
    if len(weights) > 1 or not (weight := weights.pop()):
        notes.append(
            f"The test gives item {item.code} a weight that was not applied. Check its marks."
        )
        return item
    notes.append(
        f"The marks of item {item.code} include the test's weight of {marks(to_marks(weight))}."
    )
    maximum, penalty = (
        ticks * weight // TICKS for ticks in (item.max_ticks or TICKS, item.penalty_ticks or 0)
    )
    return replace(item, max_ticks=maximum, penalty_ticks=penalty)


def read_item(
    root: Element, resource: Element, picture: Callable[[str], bytes | None], notes: list[str]
) -> ItemEntry:
    code = root.get("identifier", "")
    interactions = [each for each in root.iter() if each.tag.endswith("Interaction")]
    is_choice = [each.tag for each in interactions] == ["choiceInteraction"]
    choices = interactions[0].findall("simpleChoice") if is_choice else []
    parts = [_stem(root.find("itemBody")), *map(_without_feedback, choices)]
    feedback = [
        each
        for each in root.iter()
        if each.tag in ("modalFeedback", "feedbackInline", "feedbackBlock")
    ]
    is_html = any(len(part) for part in (*parts, *feedback))
    pictures = Pictures()

    def text(part: Element) -> str:
        return pictures.adopt(inner_html(part), picture) if is_html else (part.text or "").strip()

    stem, *options = map(text, parts)
    tags = {"".join(keyword.itertext()).strip() for keyword in resource.iterfind(".//keyword")}
    topics = ["".join(entry.itertext()).strip() for entry in resource.iterfind(".//taxon/entry")]
    item = ItemEntry(
        code,
        _declared_maximum(root),
        stem=stem or None,
        options=tuple(options) or None,
        html=is_html,
        explanation=("<br>" if is_html else "\n").join(filter(None, map(text, feedback))) or None,
        whole_text=True,
        topic=topics[-1] if topics else None,
        tags=tuple(sorted(tags - {""})) or None,
    )
    if is_choice:
        item = _scored(item, root, [choice.get("identifier", "") for choice in choices])
        return pictures.given_to(item, notes)
    kinds = dict.fromkeys(each.tag.removesuffix("Interaction") for each in interactions)
    if kinds.keys() - {"extendedText", "textEntry", "upload"}:
        pictures.lost.add("inner parts")
    return pictures.given_to(replace(item, kind=", ".join(kinds) or "no interaction"), notes)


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
    if declaration is None or not choices:
        return replace(item, kind="choice without a key")
    single = declaration.get("cardinality", "single") == "single"
    rule = cache(rule_of(root, declaration, item.max_ticks and to_marks(item.max_ticks)))
    try:
        most = max(scores_of(choices, rule, single=single).values())
    except Unreadable:
        return replace(item, kind="choice with its own rules")
    # What the best response scores is the maximum, whatever is declared.
    item = replace(item, max_ticks=parse_marks(f"{most:.6f}") if most > 0 else item.max_ticks)
    return by_scores(
        item,
        choices,
        lambda chosen: rule(chosen) / (most if most > 0 else 1),
        single=single,
        kind="choice",
    )
