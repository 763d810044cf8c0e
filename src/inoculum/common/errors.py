"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A problem that the user can mend. The message names the cause, the place and the remedy."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    spellings = {str(each).casefold(): str(each) for each in known}
    wanted = str(name).casefold()
    nearest = get_close_matches(wanted, spellings, n=3, cutoff=0.6)
    nearest += [each for each in spellings if wanted and wanted in each and each not in nearest][:3]
    hint = f" Nearest: {listed(spellings[each] for each in nearest)}." if nearest else ""
    return InputError(f"There is no {kind} '{name}'.{hint} Choose from: {listed(spellings.values(), 20)}.")
