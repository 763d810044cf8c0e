import inoculum
from inoculum.cli.options import DataFile, Json, ModelFile, TableOut
from inoculum.cli.output import emit, note
from inoculum.cli.reading import Reading, read_data


def predict(
    model: ModelFile,
    data: DataFile,
    /,
    *,
    out: TableOut = None,
    json: Json = False,
    reading: Reading | None = None,
) -> None:
    """Predict new rows, with 90% intervals. Where they hold the target too, score the model on them."""
    fitted, table = inoculum.load(model), read_data(data, reading)
    predicted = inoculum.predict(fitted, table)
    notes, scores = predicted.attrs["notes"], predicted.attrs["scores"]
    for each in notes:
        note(each)
    if outside := int(predicted["outside_range"].sum()) if "outside_range" in predicted else 0:
        note(f"{outside} of {len(predicted)} row(s) lie outside the tested range.")
    for target, metrics in scores.items():
        shown = [name for name in ("rmse", "r2", "coverage", "accuracy") if metrics.get(name) is not None]
        note(f"Scores for {target}: " + ", ".join(f"{name} {metrics[name]:.3g}" for name in shown))
    summary = {"rows": len(predicted), "outside_range": outside, "scores": scores, "notes": notes}
    emit(predicted, summary, out, json, [*fitted.sources, *table.attrs.get("sources", ())])
