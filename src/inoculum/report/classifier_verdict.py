"""What a classifier's validation means, in plain words."""

from inoculum.models.classifier import Classifier
from inoculum.report.page import Verdict, percent
from inoculum.workflows.classify import ClassifyResult

PAPER_SSE = 0.001165


def verdict(model: Classifier, result: ClassifyResult | None = None) -> Verdict:
    held, name = model.held_out, model.target
    metrics, unit = held.metrics, held.unit
    if unit == "nothing":
        sentences = [
            "With one row for each class nothing could be held out, so this says nothing of new isolates."
        ]
        figures = [("Right on training rows", percent(metrics.accuracy))]
        if reached := {each.name: each.value for each in model.members[0].parameters}:
            sentences.append(
                f"Gradient descent reached a sum of squared errors of {reached['sse']:.4g} in "
                f"{reached['epochs']:,.0f} epochs. The identification paper ends at {PAPER_SSE}."
            )
            figures += [
                ("Sum of squared errors", f"{reached['sse']:.4g}"),
                ("Epochs", f"{reached['epochs']:,.0f}"),
            ]
        headline = (
            f"The model gives the right {name} for {percent(metrics.accuracy)} of the rows that it learnt."
        )
        return Verdict(headline, sentences, figures, "caution")
    headline = f"Expect {name} to be predicted rightly for about {percent(metrics.accuracy)} of new {unit}s."
    sentences = [
        f"That is on {held.groups} held-out {unit}s, none of which had a part in training or "
        "calibrating the model "
        "that predicted it. Always giving the commonest answer would be right for "
        f"{percent(held.majority_accuracy)}."
    ]
    figures = [
        ("Held-out accuracy", percent(metrics.accuracy)),
        ("Calibration error", f"{metrics.calibration_error:.3f}"),
    ]
    if held.identified_right is not None:
        sentences.append(
            f"The verdict is 'identified' for {percent(held.identified_share)} of isolates, and "
            f"{percent(held.identified_right)} of those are right."
        )
        figures.append(("Right when 'identified'", percent(held.identified_right)))
    if result and held.beats_majority:
        plain = [each for each in ("willcox", "logistic") if each in result.standings]
        sentences += [
            f"A simpler model is about as good here: --model {each} "
            f"({percent(result.standings[each].accuracy)})."
            for each in plain
            if result.standings[each].log_loss <= 1.03 * metrics.log_loss + 0.005
        ][:1]
    if held.optimistic:
        sentences.append("This figure is optimistic: related rows were on both sides of the split.")
    figures.append((f"Held-out {unit}s", str(held.groups)))
    if not held.beats_majority:
        warning = "The model does not clearly beat guessing from how common each class is. Do not rely on it."
        return Verdict(
            f"No proven skill: these inputs may not predict {name}.",
            [headline, *sentences, warning],
            figures,
            "poor",
        )
    return Verdict(headline, sentences, figures, "caution" if held.optimistic else "good")
