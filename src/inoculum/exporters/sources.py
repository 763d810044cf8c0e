"""What the C and Python files share: their templates, and long lists of numbers."""

from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def rendered(template: str, **parts: Any) -> bytes:
    templates = Environment(
        loader=PackageLoader("inoculum.exporters"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template(template).render(parts).encode()


def listing(items: Iterable[object], per_line: int = 4) -> str:
    """Items with commas between them, on lines of their own where there are many."""
    texts = [str(each) for each in items]
    lines = [", ".join(texts[at : at + per_line]) for at in range(0, len(texts), per_line)]
    return lines[0] if len(lines) == 1 else "\n" + "".join(f"    {line},\n" for line in lines)
