"""From scores to probabilities, in NumPy code that can be traced."""

from typing import Any

import numpy as np


def is_known(raw: Any) -> Any:
    """1 where there is a value and 0 at a gap, since every comparison with NaN fails."""
    return (raw > -1e30) * 1.0


def row_max(scores: Any, width: int) -> Any:
    if isinstance(scores, np.ndarray):
        return scores.max(axis=1, keepdims=True)
    # A formula has no maximum across columns, so the two halves meet until one column is left.
    while width > 1:
        half = (width + 1) // 2
        scores, width = np.maximum(scores[:, :half], scores[:, width - half :]), half
    return scores


def softmax(scores: Any, width: int) -> Any:
    odds = np.exp(scores - row_max(scores, width))
    return odds / np.sum(odds, axis=1, keepdims=True)


def likelihood_terms(rates: Any) -> Any:
    """The matrix that takes degrees and their marks of being known, side by side, to log likelihoods."""
    return np.hstack([np.log(rates / (1 - rates)), np.log1p(-rates)]).T


def log_likelihoods(degrees: Any, known: Any, rates: Any) -> Any:
    """Of each row under each row of `rates`, with tests that are independent. Gaps count for nothing."""
    return np.hstack([degrees, known]) @ likelihood_terms(rates)
