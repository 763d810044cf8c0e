"""Whether the best match is an identification."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.models.keys import Key

IDENTIFIED, AMBIGUOUS, NO_MATCH = VERDICTS = ("identified", "ambiguous", "no match")

# Willcox probabilities run high, since tests are not independent. A fitted model's are calibrated.
# A limit learnt from a lab's own held-out strains is too noisy to do better than a fixed one.
SURE_BY_KEY, SURE_BY_MODEL = 0.95, 0.85
# In standard deviations: how odd a profile may be to be identified, and to match at all.
# Shares learnt from real strains already hold their misreadings.
_TOLERANCES_BY_KEY, _TOLERANCES_BY_MODEL = (1.75, 2.5), (1.0, 1.5)
_RIVAL = 0.05  # of the best match's probability
_LEAST_GAIN = 1e-3  # bits


@dataclass(frozen=True)
class Judgement:
    """A row for each isolate."""

    probabilities: Floats
    best: Integers
    typicality: Floats  # the best match's modal likelihood fraction
    candidates: Flags  # isolates × taxa: those that remain in question
    verdict: Array
    next_test: Integers  # -1 for none


def judge(key: Key, results: Floats, calibrated: Floats | None = None) -> Judgement:
    """By a model's `calibrated` probabilities, or else by the key's own.

    A probability only compares the taxa with each other, so the best match must also fit.
    """
    probabilities = key.probabilities(results) if calibrated is None else calibrated
    rows, best = np.arange(len(results)), probabilities.argmax(axis=1)
    highest, surprise = probabilities[rows, best], key.surprise(results)
    strict, lenient = _TOLERANCES_BY_KEY if calibrated is None else _TOLERANCES_BY_MODEL
    oddness = key.oddness(results, surprise)
    candidates = probabilities >= _RIVAL * highest[:, None]
    sure = highest >= SURE_BY_MODEL
    if calibrated is None:
        # A taxon with many ± is improbable for any one profile, but the key does not rule it out.
        tied = surprise < 1e-9
        candidates |= tied
        tied[rows, best] = False
        sure = (highest >= SURE_BY_KEY) & ~tied.any(axis=1)
    matched = ((oddness <= lenient) & candidates).any(axis=1)
    sure &= oddness[rows, best] <= strict
    verdict = np.array(VERDICTS, object)[np.where(sure, 0, np.where(matched, 1, 2))]
    gains = np.where(key.any_in_test((results == 0) | (results == 1)), 0.0, key.gains(probabilities))
    most = gains.max(axis=1)
    # Among tests that are all but equal, the key's first is named.
    telling = np.argmax(gains >= 0.98 * most[:, None], axis=1)
    next_test = np.where(matched & ~sure & (most > _LEAST_GAIN), telling, -1)
    return Judgement(probabilities, best, np.exp(-surprise[rows, best]), candidates, verdict, next_test)
