"""The words by which labs name their columns, and what they tell about them."""

import re
from collections.abc import Callable
from functools import lru_cache

from inoculum.tables.units import header_unit

WELL = re.compile(r"(?:well[ _]?)?([A-P]) ?0?([1-9]|1\d|2[0-4])", re.I)
REPLICATE = (
    r"rep(?:l|licate|licat|lica|lik[aá]t|etition|eat)?s?|réplica|r|well|plate|flask|tube|dish|trial|run|wdh"
    r"|sample|batch|reactor|exp(?:eriment)?|(?:bio|tech)\w*[ _.]?rep\w*?"
)


def spaced(name: str) -> str:
    """A header as lower-case words: `logCFU_ml` gives `log cfu ml`."""
    apart = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|[°#%]", apart)).casefold()


def _test(pattern: str, bare: bool = False) -> Callable[[str], bool]:
    compiled = re.compile(pattern)

    @lru_cache(maxsize=4096)
    def test(name: str) -> bool:
        if bare and (unit := header_unit(name)):
            name = name[: name.rindex(unit)]
        return bool(compiled.search(spaced(name)))

    return test


# Such a column holds labels, even where most of them are numbers.
is_identifier = _test(
    r"(?:^|\s)(?:id|no|nr|name|code|profile|barcode|run|experiment|exp|batch|lot|well|plate"
    r"|sheet|block|sample"
    r"|strain|isolate|clone|species|genus|taxon|organism|sero(?:type|var|group)|replicates?|rep|label|group"
    r"|class|type|treatment|condition|medium|media|flask|tube|reactor|vessel|site|operator|info|content)$"
)
is_remark = _test(r"\b(?:notes?|comments?|remarks?|observations?|events?|flags?|status|bemerkung\w*)\b")
is_medium = _test(r"\b(?:medium|media|agar|broth)\b")
is_condition = _test(
    r"^t$|^t °|\b(?:temp|temperatur\w*|ph|aw|a w|water activity|conc\w*|dose|nacl|salt"
    r"|humidity|rh|pressure)\b"
)
# These have no detection limit, so that ND can only mean "not determined".
is_always_detected = _test(r"^t °|\b(?:temp|temperatur\w*|ph|aw|water activity|time|date)\b")
is_measure = _test(
    r"\b(?:od\d*|abs\d*|absorb\w+|optical|a\d{3}|cfu|ufc|kbe|counts?|colonies|log\d*|ln|[gryc]fp|mcherry"
    r"|fluor\w*|fl|lum\w*|rfu|rlu|biomass|diameter|turbidity|read|raw data|values?|signal)\b"
)
is_count = _test(r"^(?!.*\b(?:log|ln|lg)).*\b(?:cfu|ufc|kbe|pfu|mpn|counts?|colonies|cells|spores)\b")
is_log10 = _test(r"\b(?:log(?:10)?|lg)(?:n|cfu)?\b")
is_ln = _test(r"\bln(?:n|cfu)?\b")
is_date = _test(r"\b(?:date|datum|fecha|datetime|timestamp)\b")
is_dilution = _test(r"^(?!.*\brate\b).*\b(?:dilution|dil|verdünnung|dilución)\b")
is_control = _test(r"^(?:blank|control|ctrl)\b")
# What a plate reader records beside the wells.
is_context = _test(r"^t °|^#$|\b(?:temp|temperatur\w*|cycle|reading|kinetic read|o2|co2)\b")
is_average = _test(r"\b(?:mean|average|avg|ave|median|mittelwert|mw|moyenne|promedio|média)\b")
is_spread = _test(
    r"\b(?:st ?dev\w*|std|sd|s d|sem|se|cv|rsd|deviation|var|variance|err|error|ci|stabw)\b|^"
    r"(?:n|min|max|sum)$",
    bare=True,
)
# The keys of an instrument's preamble.
is_detail = _test(
    r"\b(?:export\w*|operator|user|instrument|device|software|version|serial|protocol|project|author|title"
    r"|created|generated|printed|file|filename|report|method|source|analyst)\b"
)
is_duration = _test(r"\b(?:storage|incubation|lag|shelf|period|exposure|interval|d value|sampling)\b")


def well_name(label: object) -> str:
    """One spelling for each well: `a01` and `Well A1` give `A1`, and `Well 101` gives `101`."""
    text = str(label).strip().removesuffix(".0")
    found = WELL.fullmatch(text)
    return found[1].upper() + found[2] if found else re.sub(r"^well[ _]?0*(?=\d)", "", text.casefold())
