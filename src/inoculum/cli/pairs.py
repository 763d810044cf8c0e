"""Options that are repeated as NAME=VALUE."""

from inoculum.common.errors import InputError


def pairs(option: str, given: list[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given or ():
        name, _, value = (part.strip() for part in each.partition("="))
        if not (name and value):
            raise InputError(
                f"{option} takes pairs such as {example}, not '{each}'. Put quotes around one with spaces."
            )
        if name in found:
            raise InputError(f"{option} {name} is given twice. Give it once.")
        found[name] = value
    return found
