"""A comparison as a self-contained HTML page."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .description import ReportContent

_TEMPLATES = Environment(
    loader=PackageLoader("mdp.comparison"),
    undefined=StrictUndefined,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(content: ReportContent) -> str:
    return _TEMPLATES.get_template("report.html.jinja").render(content=content, png=_png) + "\n"


def _png(figure: Any) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return base64.b64encode(buffer.getvalue()).decode()
