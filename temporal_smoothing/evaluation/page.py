"""HTML pages that need no other file."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure


def write_page(path: Path, package: str, template: str, /, **values: Any) -> None:
    """Fill a template of `package`, which may extend page.html and use `svg` and `jpeg`."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name, ".") for name in (package, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"svg": _svg, "jpeg": jpeg}
    page = templates.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")  # a file's name may be any bytes


def _svg(figure: Figure) -> str:
    drawn = BytesIO()
    figure.savefig(drawn, format="svg")
    return _data_url("image/svg+xml", drawn.getvalue())


def jpeg(image: np.ndarray) -> str:
    return _data_url("image/jpeg", cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 88])[1])


def _data_url(kind: str, content: Any) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
