"""How labs spell biochemical tests and their results."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

NEGATIVE, DOUBTFUL, POSITIVE = 0.0, 0.5, 1.0

_RESULTS = {
    POSITIVE: r"\+{1,4}|[1-4]\+|\+ve|pos|positi(?:ve?|f|vo)|p|1|yes|y|true|present"
    r"|\+? ?w ?\+?|\+? ?(?:weak|weakly|slow|late|delayed)(?: ?(?:\+|pos|positive))?",
    NEGATIVE: r"-{1,2}|-ve|neg|n[eé]gati(?:ve?|f|vo)|n|0|no|false|absent",
    DOUBTFUL: r"±|\+ ?/? ?-|- ?/? ?\+|0\.5|v|d|var|variable|doubtful|equivocal",
    np.nan: r"|\?+|nan|none|n[./ ]?[adt]\.?|not (?:done|tested|determined|available)"
    r"|untested|unknown|pending",
}
_DASHES = str.maketrans("−–‐‑—_∓", "----- ±")

# Each line is one test. The first name of a line is its code on the API strips, where it has one.
_SAME_TESTS = """
onpg, beta galactosidase, β galactosidase
adh, arginine dihydrolase, arginine
ldc, lysine decarboxylase, lysine
odc, ornithine decarboxylase, ornithine
cit, citrate, citrate simmons, simmons citrate
h2s, hydrogen sulfide, hydrogen sulphide
ure, urease, urea
tda, tryptophan deaminase, phenylalanine deaminase
ind, indole, indol
vp, voges proskauer, acetoin
gel, gelatin, gelatine, gelatinase
glu, glucose, d glucose
man, mannitol, d mannitol
ino, inositol, myo inositol
sor, sorbitol, d sorbitol
rha, rhamnose, l rhamnose
sac, sucrose, saccharose
mel, melibiose
amy, amygdalin
ara, arabinose, l arabinose
ox, oxidase, cytochrome oxidase
mr, methyl red
no3, nitrate
esc, esculin, aesculin
lac, lactose
mal, maltose
cat, catalase
mot, motility, motile
gram, gram stain, gram staining
shape, cell shape, morphology, cell morphology
litmus milk, litmus, milk
"""
_FILLER = re.compile(r"(?<=\w) (?:test|reaction|production|activity|utili[sz]ation|hydrolysis|reduction)$")

_SAME_REACTIONS = {
    "acid": "acidic|acidification",
    "alkaline": "alk|alkali|basic",
    "curd": "curds|curdling|clot|clotting|coagulation",
    "reduction": "reduced|litmus reduction",
    "peptonization": "peptonisation|peptoni[sz]ed|proteolysis|digestion",
    "rod": "rods|bacillus|bacilli",
    "coccus": "cocci|coccoid",
}
_EXCLUSIVE = ({"rod", "coccus"}, {"acid", "alkaline"})
_BETWEEN_REACTIONS = re.compile(r"[,;&]| and | with |(?<=\w) ?\+ ?(?=\w)")
_SIGNED = re.compile(r"(?:(?:rapid|slow|weak|strong)(?:ly)? )?(.*?) ?(±|\+/-|\+|-)?")

API_20E = tuple("ONPG ADH LDC ODC CIT H2S URE TDA IND VP GEL GLU MAN INO SOR RHA SAC MEL AMY ARA OX".split())  # noqa: SIM905


def tidied(text: str) -> str:
    """Lower case, with one kind of dash and space, and `H₂S` as `h2s`."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).casefold().split())


@lru_cache(maxsize=1024)
def result_of(text: str) -> float | None:
    """POSITIVE (a weak reaction too), NEGATIVE or DOUBTFUL; NaN for a test not done; None for other text."""
    word = re.sub(r"^gram(?: |-(?=\w))?(?=.)|^[(\[]|[)\]]$|\.0*$", "", tidied(text))
    return next((value for value, spelt in _RESULTS.items() if re.fullmatch(spelt, word)), None)


def is_undone(text: str) -> bool:
    result = result_of(text)
    return result is not None and bool(np.isnan(result))


def _letters(name: str) -> str:
    return re.sub(r"[^\w<>+.]|\.(?!\d)", "", name)


_LINE_OF = {_letters(name): line for line in _SAME_TESTS.strip().splitlines() for name in line.split(", ")}


@lru_cache(maxsize=4096)
def _identities(name: str) -> tuple[str, str]:
    """A test's name without its punctuation, and the test that it is under any name."""
    bare = _letters(_FILLER.sub("", tidied(name)))
    return _letters(tidied(name)), _LINE_OF.get(bare, bare)


def is_familiar(name: str) -> bool:
    return ", " in _identities(name)[1]


def pair_names(wanted: Iterable[str], offered: Iterable[str]) -> dict[str, str]:
    """For each wanted test, the offered name that means it. Like spellings pair first, then synonyms."""
    pairs: dict[str, str] = {}
    wanted, free = list(wanted), list(offered)
    for identity in (str, lambda name: _identities(name)[0], lambda name: _identities(name)[1]):
        found = {identity(name): name for name in reversed(free)}
        for name in wanted:
            if name not in pairs and identity(name) in found:
                pairs[name] = found.pop(identity(name))
                free.remove(pairs[name])
    return pairs


def reactions_of(text: str) -> dict[str, float]:
    """The reactions that a cell such as `Acid, rapid reduction with curd±` lists."""
    listed: dict[str, float] = {}
    for part in _BETWEEN_REACTIONS.split(tidied(text).replace("+/-", "±")):
        signed = _SIGNED.fullmatch(part.strip())
        if not (signed and signed[1]) or re.fullmatch(r"no (?:change|reaction)|unchanged", signed[1]):
            continue
        absent = re.match(r"no |without ", signed[1])
        phrase = signed[1][absent.end() if absent else 0 :]
        words = re.split(r" ?/ ?| or ", phrase)
        names = {usual_reaction(word) for word in words}
        # `acid/curd` is both, but `rod/coccus` and `white/yellow` can only be one or the other.
        either = len(words) > 1 and (" or " in phrase or None in names or names in _EXCLUSIVE)
        words = phrase.split() if all(map(usual_reaction, phrase.split())) else words
        sign = "-" if absent else "±" if either else signed[2]
        level = {"±": DOUBTFUL, "-": NEGATIVE}.get(sign, POSITIVE)
        listed |= {usual_reaction(word) or word: level for word in words}
    return listed


def usual_reaction(word: str) -> str | None:
    known = (name for name, others in _SAME_REACTIONS.items() if re.fullmatch(f"{name}|{others}", word))
    return next(known, word if word == "gas" else None)
