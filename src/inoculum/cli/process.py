"""The options of `fit` that give columns their roles in a mass balance."""

from dataclasses import dataclass

from cyclopts import Parameter


@Parameter(name="*", group="Roles in a fermentation (with --states)")
@dataclass(frozen=True, kw_only=True)
class ProcessRoles:
    """What the columns of a fermentation are.

    Parameters
    ----------
    biomass
        The state that is the cell mass, or one for each species.
    substrate
        The state that limits growth.
    oxygen
        The state that is dissolved oxygen, which aeration replaces.
    kla
        The oxygen transfer coefficient per unit time, if it was measured.
    feed
        The column of the feed's flow, in volume per unit time.
    feed_concentration
        The substrate's concentration in the feed: a column or a number.
    volume
        The culture's volume: a column, or a number for the volume at the start.
    dilution
        The column of the dilution rate of a continuous culture, per unit time.
    terms
        A linguistic input's terms in order, such as colour=pale,cream,yellow.
    """

    biomass: list[str] | None = None
    substrate: str | None = None
    oxygen: str | None = None
    kla: float | None = None
    feed: str | None = None
    feed_concentration: str | None = None
    volume: str | None = None
    dilution: str | None = None
    terms: list[str] | None = None
