"""Pictures in the forms that every browser and every version of Word shows."""

import io
import re
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps

_USUAL_DPI = 72
# The renderer would read any file that a drawing cites.
_CITED = re.compile(r"""href\s*=\s*(?!["'](#|data:))("[^"]*"|'[^']*')""")


class Bitmap(NamedTuple):
    data: bytes
    format: str
    width: float  # in inches
    height: float
    given_as: str  # the format that it came in


def _drawn(svg: str) -> bytes:
    """The renderer leaves out any text whose font it lacks, so it is given one to fall back on."""
    import matplotlib
    import resvg_py

    return resvg_py.svg_to_bytes(
        _CITED.sub('href="#"', svg),
        background="white",
        font_dirs=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
        font_family="DejaVu Sans",
        serif_family="DejaVu Serif",
        sans_serif_family="DejaVu Sans",
        monospace_family="DejaVu Sans Mono",
    )


def is_a_drawing(data: bytes) -> bool:
    return b"\0" not in data[:2000] and b"<svg" in data[:2000] and b"<!ENTITY" not in data


def as_bitmap(data: bytes) -> Bitmap | None:
    """Return the picture as a PNG, a JPEG or a GIF, or None if it is damaged or no picture."""
    try:
        if is_a_drawing(data):
            data = _drawn(data.decode())
        picture: Image.Image = Image.open(io.BytesIO(data))
        picture.load()  # so that half an X-ray is never printed
        form = given_as = picture.format or ""
        dpi = float(picture.info.get("dpi", [0])[0])
        # A camera stores a picture on its side, with a note that browsers follow.
        turned = picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
        if turned or form not in ("PNG", "JPEG", "GIF") or picture.mode == "CMYK":
            picture = ImageOps.exif_transpose(picture)
            if picture.mode in ("I", "F"):
                raise ValueError("its scale of grey is not known")
            if not picture.mode.startswith("I;16"):  # which any conversion would clip to white
                picture = picture.convert("RGBA")
            picture.save(saved := io.BytesIO(), form := "PNG", dpi=(dpi, dpi))
            data = saved.getvalue()
    except (ValueError, OSError, SyntaxError, Image.DecompressionBombError):
        return None
    dpi = dpi if dpi > 1 else _USUAL_DPI
    return Bitmap(data, form.lower(), picture.width / dpi, picture.height / dpi, given_as.lower())
