"""A page as HTML that needs nothing from the network."""

import json
import math
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from inoculum.common.arrays import Floats
from inoculum.common.version import __version__
from inoculum.report.page import Figure, Page

ASSETS = Path(__file__).parent / "assets"


def plotly_script() -> Path:
    """Found without importing plotly, which a report has no other use for."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def _rounded(values: Floats) -> Any:
    """Lists of six significant digits, with None for what is not finite."""
    with np.errstate(all="ignore"):
        places = 5 - np.floor(np.log10(np.abs(values)))
        up, down = 10.0 ** places.clip(0, 300), 10.0 ** (-places).clip(0, 300)
        rounded = np.round(values * up / down) / up * down
    cells = rounded.astype(object)
    cells[~np.isfinite(values)] = None
    return cells.tolist()


def _inert(value: Any) -> Any:
    """JSON values in which all text is escaped, since plotly reads tags in labels."""
    if isinstance(value, dict):
        return {key: each if key == "hovertemplate" else _inert(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        array = np.asarray(value)
        if array.dtype.kind == "f" and array.ndim:
            return _rounded(array.astype(np.float64))
        return _inert((array.astype("M8[s]").astype(str) if array.dtype.kind == "M" else array).tolist())
    if isinstance(value, list | tuple | range):
        return [_inert(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else escape(str(value), quote=False)


def figure_json(figure: Figure) -> str:
    """Safe inside a script element or an attribute once HTML-escaped."""
    return json.dumps(_inert(figure), separators=(",", ":")).replace("<", "\\u003c")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["figure_json"] = figure_json
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates


def page_fragment(page: Page) -> str:
    """The page's content alone. report.css styles it, and charts.js draws its charts."""
    return _templates().get_template("page.html").render(page=page)


def page_document(page: Page) -> str:
    """One file that opens offline."""
    content = page_fragment(page)
    scripts = [plotly_script(), ASSETS / "charts.js"] if 'class="chart"' in content else []
    return (
        _templates()
        .get_template("document.html")
        .render(
            page=page,
            content=content,
            style=(ASSETS / "report.css").read_text("utf-8"),
            scripts=[each.read_text("utf-8") for each in scripts],
            version=__version__,
        )
    )


def page_frame(page: Page) -> str:
    """For a notebook, in a frame so that neither's styles touch the other."""
    document, look = escape(page_document(page)), "width:100%;height:720px;border:0"
    return f'<iframe title="Inoculum report" style="{look}" srcdoc="{document}"></iframe>'
