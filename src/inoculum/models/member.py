"""One fitted model of one family."""

from pydantic import JsonValue

from inoculum.common.records import Numbers, Record
from inoculum.models.formula import Formula


class Parameter(Record):
    """A number worth showing to the user. `error` is its standard error."""

    name: str
    value: float
    error: float | None = None
    unit: str | None = None


class Member(Record):
    family: str  # its name in the table of families
    settings: dict[str, JsonValue]
    summary: str  # a phrase for the report
    formula: Formula  # from the raw inputs to the modelled target
    weights: dict[str, Numbers] = {}  # noqa: RUF012  (what further training starts from)
    parameters: tuple[Parameter, ...] = ()
    share: float = 1.0  # in a blend
