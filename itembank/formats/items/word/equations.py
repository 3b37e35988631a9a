"""Word's equations (OMML) to MathML, and back."""

import html
import re
from collections.abc import Iterable
from typing import Any

from lxml import etree

from itembank.formats.items import maths
from itembank.formats.items.maths import row
from itembank.formats.items.word.numbering import KEEP_SPACES, W

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

# Those that differ only in name, with Word's parts in the order of MathML's children.
_ALIKE = {
    "f": ("mfrac", ("num", "den")),
    "sSup": ("msup", ("e", "sup")),
    "sSub": ("msub", ("e", "sub")),
    "sSubSup": ("msubsup", ("e", "sub", "sup")),
    "limLow": ("munder", ("e", "lim")),
    "limUpp": ("mover", ("e", "lim")),
}
_IN_WORD = {tag: (name, parts) for name, (tag, parts) in _ALIKE.items()}
_IN_WORD["munderover"] = _IN_WORD["msubsup"]
_ONLY_HOLDING = ("oMath", "oMathPara", "e", "box", "borderBox", "func", "fName", "groupChr")
_TOKEN = re.compile(r"(\d+(?:[.,]\d+)*)|([^\W\d]+)|(\S)")


class UnknownEquation(Exception):
    pass


def to_mathml(equation: Any) -> str:
    return row("math", _children(equation))


def _children(element: Any) -> list[str]:
    return [_read(child) for child in (element if element is not None else ())]


def _part(element: Any, name: str) -> str:
    parts = list(filter(None, _children(element.find(M + name))))
    single = len(parts) == 1 and etree.fromstring(row("r", parts)).xpath("count(*) = 1")
    return parts[0] if single else row("mrow", parts)


def _sign(element: Any, name: str, default: str) -> str:
    given = element.find(f"*/{M}{name}")
    return row("mo", [html.escape(default if given is None else given.get(M + "val", ""))])


def _read(element: Any) -> str:
    name = etree.QName(element).localname
    if element.tag.startswith(W):
        return "".join(_children(element)) if name in ("ins", "moveTo") else ""
    if name.endswith("Pr"):
        return ""
    if name == "r":
        return _run(element)
    if name in _ALIKE:
        return row(_ALIKE[name][0], (_part(element, part) for part in _ALIKE[name][1]))
    if name in _ONLY_HOLDING:
        return "".join(_children(element))
    return _read_special(element, name)


def _run(element: Any) -> str:
    kept = (each for each in element.iter(M + "t") if each.getparent().tag != W + "del")
    text = "".join(each.text or "" for each in kept)
    if element.find(f"{M}rPr/{M}nor") is not None:
        return row("mtext", [html.escape(text)])
    tokens = _TOKEN.finditer(text)
    return "".join(
        row(("mn", "mi", "mo")[(t.lastindex or 1) - 1], [html.escape(t[0])]) for t in tokens
    )


def _read_special(element: Any, name: str) -> str:
    base, inner = _part(element, "e"), element.findall(M + "e")
    if name == "rad":
        degree = _part(element, "deg")
        return row("msqrt", [base]) if degree == "<mrow></mrow>" else row("mroot", [base, degree])
    if name == "d":
        between = _sign(element, "sepChr", "|").join("".join(_children(each)) for each in inner)
        return row("mrow", [_sign(element, "begChr", "("), between, _sign(element, "endChr", ")")])
    if name == "nary":
        limits = [_sign(element, "chr", "\u222b"), _part(element, "sub"), _part(element, "sup")]
        return row("mrow", [row("munderover", limits), base])
    if name in ("acc", "bar"):
        return row("mover", [base, _sign(element, "chr", "^" if name == "acc" else "\u00af")])
    if name == "sPre":
        before = row("msubsup", ["<mrow></mrow>", _part(element, "sub"), _part(element, "sup")])
        return row("mrow", [before, base])
    if name in ("m", "eqArr"):
        lines = [each.findall(M + "e") for each in element.findall(M + "mr")] or [
            [e] for e in inner
        ]
        return row(
            "mtable", (row("mtr", (row("mtd", _children(e)) for e in line)) for line in lines)
        )
    raise UnknownEquation


def from_mathml(math: Any) -> Any:
    equation = etree.Element(M + "oMath", nsmap={"m": M.strip("{}")})
    _write(equation, math)
    return equation


def _text(parent: Any, text: str, *, plain: bool = False) -> None:
    run = etree.SubElement(parent, M + "r")
    if plain:
        etree.SubElement(etree.SubElement(run, M + "rPr"), M + "nor")
    etree.SubElement(run, M + "t", KEEP_SPACES).text = text


def _write(parent: Any, elements: Iterable[Any]) -> None:
    for element in elements:
        tag, children = element.tag, list(element)
        if tag in maths.TOKENS:
            _text(parent, "".join(element.itertext()), plain=tag == "mtext")
        elif tag in _IN_WORD:
            holder = etree.SubElement(parent, M + _IN_WORD[tag][0])
            for part, child in zip(_IN_WORD[tag][1], children, strict=False):
                _write(etree.SubElement(holder, M + part), [child])
        elif tag in ("msqrt", "mroot"):
            _root(
                parent,
                children[1:] if tag == "mroot" else [],
                children[:1] if tag == "mroot" else children,
            )
        elif tag == "mtable":
            matrix = etree.SubElement(parent, M + "m")
            for line in children:
                cells = etree.SubElement(matrix, M + "mr")
                for cell in line:
                    _write(etree.SubElement(cells, M + "e"), cell)
        elif tag == "mfenced":
            _text(parent, element.get("open", "("))
            for number, child in enumerate(children):
                _text(parent, "," * bool(number))
                _write(parent, [child])
            _text(parent, element.get("close", ")"))
        elif tag == "mmultiscripts":
            raise UnknownEquation
        elif tag not in ("annotation", "mphantom"):
            _write(parent, children)


def _root(parent: Any, degree: list[Any], base: list[Any]) -> None:
    root = etree.SubElement(parent, M + "rad")
    if not degree:
        etree.SubElement(etree.SubElement(root, M + "radPr"), M + "degHide").set(M + "val", "1")
    _write(etree.SubElement(root, M + "deg"), degree)
    _write(etree.SubElement(root, M + "e"), base)
