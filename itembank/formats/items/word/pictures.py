"""Pictures in the forms that every version of Word shows."""

import io
import re

from itembank.errors import BadInput

_AS_THEY_ARE = (b"\x89PNG", b"\xff\xd8\xff\xe0", b"GIF8")
# The renderer would read any file that a drawing cites.
_CITED = re.compile(r"""href\s*=\s*(?!["'](#|data:))("[^"]*"|'[^']*')""")


def as_bitmap(data: bytes, code: str) -> bytes:
    if data.startswith(_AS_THEY_ARE):
        return data
    import resvg_py
    from PIL import Image

    try:
        if b"<svg" in data[:2000] and b"<!ENTITY" not in data:
            return resvg_py.svg_to_bytes(_CITED.sub('href="#"', data.decode()), background="white")
        Image.open(io.BytesIO(data)).convert("RGBA").save(bitmap := io.BytesIO(), "PNG")
    except (ValueError, OSError, Image.DecompressionBombError):
        raise BadInput(f"Item {code} has a picture that Word cannot show.") from None
    return bitmap.getvalue()
