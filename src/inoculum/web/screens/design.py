"""Plan experiments, as a run sheet to fill in."""

from typing import Any

from htmltools import tags

from inoculum.web.calls import Call, given
from inoculum.web.forms import Form
from inoculum.web.parts import empty
from inoculum.web.views import View
from inoculum.workflows.design.sheet import KINDS

_ABOUT = (
    "You get a run sheet in random order. Fill in its results, and open it on the Data page to fit a model."
)
_KINDS = {
    "taguchi": ("Taguchi array", "The fewest runs that balance every level."),
    "factorial": ("Full factorial", "Every combination of the levels."),
    "fractional": ("Fractional factorial", "A part of the combinations of two levels."),
    "plackett-burman": ("Plackett-Burman", "Screens many factors, at two levels."),
    "box-behnken": ("Box-Behnken", "Finds an optimum, and avoids the corners."),
    "central-composite": ("Central composite", "Finds an optimum, with five levels."),
    "latin-hypercube": ("Latin hypercube", "Spreads the runs evenly over ranges."),
}
_EXAMPLES = (("temperature", "25, 30, 37"), ("pH", "5:7"), ("sugar", "glucose, lactose"))
_MOST_FACTORS = 100


def _ask_factors(form: Form) -> dict[str, str]:
    """There is always an empty row after the last that is filled."""
    form.heading("Factors", "Give each its levels, as 25, 30, 37, or its range, as 5:7.")
    filled = [
        row
        for row in range(_MOST_FACTORS)
        if any((*form.values(f"name {row}"), *form.values(f"levels {row}")))
    ]
    factors: dict[str, str] = {}
    for row in range(max(len(_EXAMPLES), *(each + 2 for each in filled), 0)):
        examples = _EXAMPLES[row] if row < len(_EXAMPLES) and not filled else ("", "")
        name, named = form.entry(f"name {row}", example=examples[0])
        levels, listed = form.entry(f"levels {row}", example=examples[1])
        named.attrs["aria-label"], listed.attrs["aria-label"] = (
            f"Factor {row + 1}",
            f"Levels of factor {row + 1}",
        )
        problem = "There is a factor of this name already." if name in factors else None
        form.add(
            tags.div(named, listed, class_="pair"),
            problem=problem or ("Name this factor." if levels and not name else None),
        )
        factors |= {name: levels} if name else {}
    return factors


def show(form: Form) -> View:
    form = form.about("design")
    kind = form.select("kind", "Kind of design", {name: title for name, (title, _) in _KINDS.items()})
    form.hint(_KINDS[kind][1])
    options: dict[str, Any] = {"factors": _ask_factors(form)}
    options["replicates"] = form.whole("replicates", "Replicates", example="1")
    options["response"] = form.text("response", "What you will measure", example="response")
    with form.folded("More options"):
        if "runs" in KINDS[kind]:
            options["runs"] = form.whole("runs", "Runs", example="Automatic")
        if "resolution" in KINDS[kind]:
            options["resolution"] = form.optional("resolution", "Resolution", ("III", "IV", "V"), "Automatic")
        if "centre_points" in KINDS[kind]:
            options["centre_points"] = form.whole("centre_points", "Centre points", example="Automatic")
        if "alpha" in KINDS[kind]:
            options["alpha"] = form.text(
                "alpha", "Star points", hint="rotatable, face or a number.", example="Automatic"
            )
        options["seed"] = form.whole("seed", "Seed", hint="Sets the random order.", example="0")
    return View(
        empty("grid", "Name your factors", _ABOUT),
        Call("design", [kind], given(options)),
        "Make the run sheet",
    )
