"""The scores that stand beside a fit's own."""

from dataclasses import replace

import numpy as np

from inoculum.report.page import Block, Table, Text, Verdict, number
from inoculum.workflows.outcome import Evidence


def with_shuffled(verdict: Verdict, evidence: Evidence) -> Verdict:
    """The shuffled-row R², next to the held-out one."""
    if evidence.shuffled_r2 is None:
        return verdict
    figures, digits = list(verdict.figures), 2 if abs(evidence.shuffled_r2) < 0.995 else 3
    after = next((place for place, (label, _) in enumerate(figures, 1) if "R²" in label), len(figures))
    figures.insert(after, ("Shuffled-row R² (optimistic)", number(evidence.shuffled_r2, digits)))
    return replace(verdict, figures=figures)


def shuffled_blocks(evidence: Evidence) -> list[Block]:
    validation = evidence.response.validation
    if evidence.shuffled_r2 is None:
        return []
    return [
        Text(
            f"R² is {number(validation.metrics.r2)} on held-out {validation.unit}s, and "
            f"{number(evidence.shuffled_r2)} on a "
            "fifth of the rows picked at random. Papers often give the second, in which each test row "
            "has close "
            "relatives among the training rows. The first is the one to plan by."
        )
    ]


def repeat_blocks(evidence: Evidence) -> list[Block]:
    blocks: list[Block] = []
    if len(evidence.sizes) > 1:
        sizes = [
            (name, *((each.rmse, each.r2) if each else ("failed", None)))
            for name, each in evidence.sizes.items()
        ]
        caption = (
            "The best of these is flattered. The model's own score chose a size inside each training part."
        )
        blocks.append(Table(("Network", "Held-out RMSE", "R²"), sizes, caption))
    if evidence.repeats:
        scores = np.array([[each.rmse, each.r2, each.slope] for each in evidence.repeats], np.float64)
        rows = [
            (name, each.mean(), each.std(ddof=1), each.min(), each.max())
            for name, each in zip(("RMSE", "R²", "Slope"), scores.T, strict=True)
        ]
        caption = f"{len(scores)} fits on the same folds, from different starting weights."
        blocks.append(Table(("Held-out score", "Mean", "SD", "Lowest", "Highest"), rows, caption))
    return blocks
