"""The report of an identification: one isolate in full, or a sheet of them."""

from pathlib import Path

import numpy as np

from inoculum.models.verdicts import AMBIGUOUS, IDENTIFIED, NO_MATCH, VERDICTS
from inoculum.report.charts import BLUE, GREY, LISTED, bars, figure
from inoculum.report.page import Bullets, Chart, Page, Section, Table, Text, Verdict, number, percent
from inoculum.tables.assays import assay_columns
from inoculum.workflows.identify import Identification

_METHODS = {
    False: "Probabilities are Willcox's: they compare the key's taxa, each taken as equally common.",
    True: "Probabilities are the fitted model's, calibrated on held-out strains with taxa as "
    "common as they were there.",
}
_TYPICALITY = " Typicality is the modal likelihood fraction: 1 when every result is the taxon's commonest."


def _chance(probability: float) -> str:
    return ">99%" if probability > 0.995 else "<1%" if probability < 0.005 else percent(probability)


def _rivals(found: Identification) -> str:
    order = np.argsort(-found.judgement.probabilities[0], kind="stable")
    names = [found.key.taxa[at] for at in order if found.judgement.candidates[0, at]]
    *others, last = names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"]
    return f"{', '.join(others)} or {last}" if others else f"{last} is likeliest, but not sure"


def _one_verdict(found: Identification) -> Verdict:
    row = found.table.iloc[0]
    name = row["identification"]
    against = [f"Against {name}: {row['against'].replace(';', ',')}."] if row["against"] else []
    figures = [
        ("Verdict", row["verdict"]),
        ("Probability", _chance(row["probability"])),
        ("Typicality", number(row["typicality"], 2)),
    ]
    if row["verdict"] == IDENTIFIED:
        return Verdict(f"Identified: {name}.", against or ["No result speaks against it."], figures)
    if row["verdict"] == NO_MATCH:
        sentences = [
            f"The nearest is {name}.",
            *against,
            "Check that the culture is pure, and repeat the tests that disagree.",
        ]
        return Verdict(
            "No match: this profile is unlike every taxon in the key.", sentences, figures[::2], "poor"
        )
    headline = f"Ambiguous: {_rivals(found)}."
    if not row["next_test"]:
        sentences = [*against, "No remaining test in the key would settle it."]
        sentences += ["Repeat the tests that disagree. If they hold, the key may lack this taxon."] * bool(
            against
        )
        return Verdict(headline, sentences, figures, "caution")
    advice = f"The test that would tell most is {row['next_test']}."
    return Verdict(headline, [advice, *against], [*figures, ("Next test", row["next_test"])], "caution")


def _one(found: Identification) -> list[Section]:
    ranking, key = found.ranking(), found.key
    in_question = found.judgement.candidates[0, [key.taxa.index(each) for each in ranking["taxon"]]]
    trace = bars(list(ranking["taxon"]), ranking["probability"], np.where(in_question, BLUE, GREY).tolist())
    axis = {"range": [0, 1.03], "tickformat": ".0%"}
    chart = Chart(figure([trace], "Probability", height=80 + 26 * len(ranking), x_axis=axis, y_axis=LISTED))
    ranked = [
        (taxon, _chance(chance), number(typical, 2), against)
        for taxon, chance, typical, against in ranking.to_numpy()
    ]
    first = list(ranking["taxon"][:4])
    rates = key.rates[[key.taxa.index(each) for each in first]].T
    signs = [{1.0: "+", 0.0: "−", 0.5: "±"}.get(each, "not done") for each in found.results[0]]
    rows = [
        (name, sign, *map(percent, own))
        for name, sign, own in zip(assay_columns(key.assays), signs, rates, strict=True)
    ]
    return [
        Section(
            "The likeliest taxa",
            [chart, Table(("Taxon", "Probability", "Typicality", "Results against it"), ranked)],
        ),
        Section(
            "Test by test",
            [
                Table(
                    ("Test", "This isolate", *first),
                    rows,
                    "The share of each taxon's strains that is positive.",
                )
            ],
        ),
    ]


def _sheet(found: Identification) -> tuple[Verdict, list[Section]]:
    table, counts = found.table, found.table["verdict"].value_counts()
    wanted = table["next_test"][table["next_test"] > ""].value_counts()
    sentences = [
        f"The verdict is '{AMBIGUOUS}' for {counts.get(AMBIGUOUS, 0)}, "
        f"and '{NO_MATCH}' for {counts.get(NO_MATCH, 0)}."
    ]
    sentences += [
        f"The test most often needed next is {test}, for {count}." for test, count in wanted.head(1).items()
    ]
    verdict = Verdict(
        f"Identified: {counts.get(IDENTIFIED, 0)} of {len(table)} isolates.",
        sentences,
        [(each.capitalize(), str(counts.get(each, 0))) for each in VERDICTS],
        "good" if counts.get(IDENTIFIED, 0) >= len(table) / 2 else "caution",
    )
    named = table["identification"][table["verdict"] == IDENTIFIED].value_counts().head(30)
    chart = figure(
        [bars(list(named.index), named)],
        "Isolates identified",
        x_axis={"dtick": 1} if named.max() < 8 else {},
        height=80 + 24 * len(named),
        y_axis=LISTED,
    )
    columns = [table.columns[0], "identification", "probability", "verdict", "next_test", "second"]
    return verdict, [
        Section("Taxa found", [Chart(chart)] if len(named) else []),
        Section(
            "Tests to do next", [Table(("Test", "Isolates"), list(wanted.items()))] if len(wanted) else []
        ),
        Section("Each isolate", [Table.of(table[columns])]),
    ]


def page(found: Identification) -> Page:
    verdict, sections = (_one_verdict(found), _one(found)) if len(found.table) == 1 else _sheet(found)
    files = [Path(each).name for each in found.table.attrs.get("sources", ())]
    subtitle = " · ".join([*files, f"Key of {len(found.key.taxa)} taxa and {len(found.key.assays)} tests"])
    notes = Section("Notes", [Text(_METHODS[found.calibrated] + _TYPICALITY), Bullets(found.notes)])
    return Page("Identification", subtitle, [verdict], [*sections, notes])
