"""The bundled examples. Each is the `EXAMPLE` in the file of its name."""

from importlib import import_module

from inoculum.common.errors import unknown
from inoculum.examples.example import Example

EXAMPLES = {
    "rapeseed": "Mould in stored rapeseed, and the days left in a store",
    "chemostat": "Bifidobacteria in a continuous culture",
    "whey": "A whey fermentation, predicted from its start",
    "identification": "Thirteen species and five biochemical tests",
    "filter": "Choosing the design of an anaerobic filter",
}


def find_example(name: str) -> Example:
    if name.casefold() not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    example: Example = import_module(f"inoculum.examples.{name.casefold()}").EXAMPLE
    return example
