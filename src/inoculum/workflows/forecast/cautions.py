"""What a reader must know before relying on a forecast."""

from inoculum.common.arrays import Floats
from inoculum.tables.encoding import Encoding
from inoculum.workflows.forecast.following import FROZEN, Follower
from inoculum.workflows.forecast.outlook import Outlook

_MOST_NOTES = 5  # of one kind


def _out_of_range(encoding: Encoding, raw: Floats) -> list[str]:
    reasons = []
    for column, each in encoding.numeric.items():
        low, high = raw[:, column].min(), raw[:, column].max()
        if column != encoding.time_column and not each.low <= low <= high <= each.high:
            span = f"is {low:.4g}" if low == high else f"runs from {low:.4g} to {high:.4g}"
            reasons.append(f"{each.name} {span}, and was trained from {each.low:.4g} to {each.high:.4g}")
    return reasons


def _outside(follower: Follower, outlook: Outlook) -> str:
    store, stretches = outlook.store, outlook.outside_stretches()
    reasons = _out_of_range(follower.encoding, store.raw)
    if outlook.now > follower.longest:
        reasons.append(f"the longest experiment ended at {follower.longest:.4g}")
    first, last = (store.place(time) for time in stretches[0])
    more = f", and in {len(stretches) - 1} more" if len(stretches) > 1 else ""
    why = f": {'; '.join(reasons)}" if reasons else ""
    return f"Outside the trained range in the stretch from {first} to {last}{more}{why}."


def _first_few(notes: list[str], kind: str) -> list[str]:
    more = len(notes) - _MOST_NOTES
    return [*notes[:_MOST_NOTES], f"There are {more} more {kind}."] if more > 0 else notes


def cautions(follower: Follower, outlooks: list[Outlook]) -> list[str]:
    gaps, outside = [], []
    for each in outlooks:
        store = each.store
        name = f"'{store.name}': " if store.name else ""
        gaps += [
            f"{name}Long gap from {store.place(first)} to {store.place(last)}: "
            "no conditions are known there, and the forecast bridges it."
            for first, last in store.gaps
        ]
        if each.outside_stretches():
            outside.append(name + _outside(follower, each))
    notes = _first_few(gaps, "long gaps") + _first_few(outside, "stores outside the trained range")
    if any(follower.frozen(each.store.raw).any() for each in outlooks):
        notes.append(f"Growth is taken to stop at {FROZEN:g} °C and below.")
    if any(each.expected == 0 for each in outlooks):
        target = follower.response.target
        notes.append(f"The limit is passed at the very start. It is read in the units of '{target.name}'.")
    return notes
