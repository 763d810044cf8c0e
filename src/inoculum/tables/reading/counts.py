"""Counts: CFU from colonies, and the limits below which nothing is seen."""

import re

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.columns import find_column, labels, numbers
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import rough_number
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.typed import whole_if_possible
from inoculum.tables.units import column_unit

CFU = "cfu_per_ml"


def with_cfu(table: pd.DataFrame, context: Context) -> pd.DataFrame:
    """The table with CFU per mL, where it has colonies, a dilution and a plated volume but no CFU yet."""
    options = context.options
    asked = any(each is not None for each in (options.colonies, options.diluted, options.plated))
    names = [name for name in table.columns if not name.endswith(SUFFIX)]

    def named(pattern: str) -> str | None:
        return next((name for name in names if re.search(pattern, words.spaced(name))), None)

    diluted = options.diluted or next(filter(words.is_dilution, table.columns), None)
    if not asked and (diluted is None or named(r"\b(cfu|ufc|kbe)\b.*\b(ml|g)\b|\blog")):
        return table
    colonies = (
        options.colonies
        or named(r"\b(colon(y|ies)|kolonien)\b")
        or named(r"^(plate )?counts?$|^cfu( plate)?$")
    )
    plated = options.plated if options.plated is not None else named(r"\b(plated|vol|volume)\b")
    try:
        for option, given in (("--colonies", colonies), ("--diluted", diluted), ("--plated", plated)):
            if given is None:
                raise InputError(f"To work out CFU per mL, give {option}.")
        counted = find_column(table, str(colonies))
        count = numbers(table, counted)
        scale = _factors(table, find_column(table, str(diluted))) / _millilitres(table, str(plated))
    except InputError as error:
        if asked:
            raise
        context.notes += [str(error)] if colonies else []
        return table
    flags = (
        table[counted + SUFFIX].to_numpy(object, copy=True)
        if counted + SUFFIX in table
        else np.full(len(table), None)
    )
    # An empty plate says only that there was less than one colony's worth.
    none = (count == 0) | (np.isnan(count) & (flags == "below"))
    flags[none] = "below"
    cfu = np.where(none, 1, count) * scale
    table = table.assign(**{CFU: whole_if_possible(np.array([float(f"{each:.12g}") for each in cfu]))})
    if pd.notna(flags).any():
        table[CFU + SUFFIX] = pd.array(np.where(np.isnan(scale), None, flags), "str")  # type: ignore[call-overload]
    context.notes.append(
        f"Worked out '{CFU}' from '{counted}', '{diluted}' and the plated volume ({plated})."
    )
    return table


def _factors(table: pd.DataFrame, name: str) -> Floats:
    """How many times each sample was diluted: `-3`, `10^-3`, `1:1000` and `1000` all give 1000."""
    codes, texts = pd.factorize(labels(table, name))
    values = np.array([_dilution(text, name) for text in texts])
    known = values[np.isfinite(values)]
    small = bool(len(known)) and (known % 1 == 0).all() and np.abs(known).max() <= 12
    if small and (known.min() < 0 or set(known) & {3, 6, 7, 9} or (0 in known and 10 not in known)):
        values = 10 ** np.abs(values)
    elif (small and not set(known) <= {1, 10}) or (known <= 0).any():
        raise InputError(
            f"'{name}' may hold factors or powers of ten. For CFU per mL, write them like 1:100 or 10^-2."
        )
    factors: Floats = np.maximum(values, 1 / values)[codes]
    return factors


def _dilution(text: str, name: str) -> float:
    if re.fullmatch(r"(?i)neat|undiluted|none", text):
        return 1
    value = rough_number(re.sub(r"^1 ?[:/] ?", "", re.sub(r"^10-", "10^-", text)))
    if text and np.isnan(value):
        raise InputError(
            f"'{text}' in '{name}' is not a dilution. For CFU per mL, write it like 1:100 or 10^-2."
        )
    return value


def _millilitres(table: pd.DataFrame, plated: str) -> Floats:
    if np.isfinite(typed := rough_number(plated)):
        volumes, unit = np.full(len(table), typed), plated if plated[-1].isalpha() else "ml"
    else:
        name = find_column(table, plated)
        volumes, unit = numbers(table, name), f"{name} {column_unit(table, name)}"
    micro = re.search(r"(?i)(?<![a-z])[uµμ]l\b|microl", unit)
    if (volumes <= 0).any() or (not micro and (volumes > 5).any() and not re.search(r"(?i)[_ (\d]ml", unit)):
        raise InputError(f"The plated volume ({plated}) must be above 0, and say whether it is in mL or µL.")
    return volumes / 1000 if micro else volumes


def with_limits(table: pd.DataFrame, readings: tuple[str, ...], context: Context) -> pd.DataFrame:
    """Give a stated limit to zero counts, and to flagged values that have none."""
    options = context.options
    for name in [name for name in table.columns if table[name].dtype.kind in "if"]:
        flags = table.get(name + SUFFIX, pd.Series(None, table.index, "str"))
        counted = name == "N" or name in readings or (words.is_count(name) and "colon" not in name.casefold())
        for side, limit in (("below", options.detection_limit), ("above", options.counting_limit)):
            rows = (flags == side) & table[name].isna()
            if side == "below" and counted:
                rows |= table[name] == 0
            if limit is not None and rows.any():
                flags = flags.mask(rows, side)
                table = table.assign(
                    **{name: table[name].astype(float).mask(rows, limit), name + SUFFIX: flags}
                )
                context.notes.append(f"{rows.sum()} value(s) of '{name}' now lie {side} {limit:g}.")
    return table
