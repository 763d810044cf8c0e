"""Weights for candidates, from their errors on held-out groups."""

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers

_DRAWS = 16
_EVIDENCE = 0.4  # of one group, as a share of an independent observation's
_SMALLEST_SHARE = 0.03


def best_one(losses: Floats, running: Flags) -> Floats:
    """All the weight to the lowest total of row losses (candidates × rows). Ties go to the earliest."""
    return np.eye(1, len(losses), int(np.where(running, losses.sum(axis=1), np.inf).argmin())).ravel()


def stacked(residuals: Floats, group: Integers, prior: Floats) -> Floats:
    """Shares that make the blend's squared error small. `residuals` are candidates × rows.

    A few groups cannot tell near rivals apart, so the shares are averaged over reweightings of the groups
    and held toward the prior, which is zero for candidates out of the running.
    """
    prior = prior / prior.sum()
    if not residuals.any():
        return _pruned(prior)
    number = np.unique(group, return_inverse=True)[1]
    draws = np.random.default_rng(0).dirichlet(np.ones(number.max() + 1), _DRAWS)
    count = _EVIDENCE * draws.shape[1]
    products = np.stack([(residuals * draw[number]) @ residuals.T for draw in draws])
    shares = np.tile(prior, (_DRAWS, 1))
    for _ in range(60):
        pull = np.einsum("dij,dj->di", products, shares)
        loss = np.sum(pull * shares, axis=1, keepdims=True) + 1e-300
        # Mirror descent on count/2 · log(loss) + KL(shares ‖ prior).
        step = -count * (pull / loss - 1) - np.log((shares + 1e-300) / (prior + 1e-300))
        shares = shares * np.exp(np.clip(step / (count + 1), -1, 1) * 0.7)
        shares /= shares.sum(axis=1, keepdims=True)
    return _pruned(shares.mean(axis=0))


def _pruned(shares: Floats) -> Floats:
    kept = np.where(shares >= min(_SMALLEST_SHARE, shares.max()), shares, 0.0)
    return np.asarray(kept / kept.sum())
