"""A run sheet, to print and take to the bench."""

import pandas as pd

from inoculum.report.page import Bullets, Page, Section, Table, Verdict
from inoculum.workflows.design.sheet import Design


def setting_text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def settings_table(settings: pd.DataFrame, caption: str = "") -> Table:
    """Settings are shown in full, since they are to be weighed out. A response's cell is left blank."""
    texts = settings.head(1000).map(lambda each: "" if pd.isna(each) else setting_text(each))
    cut = f" The first 1000 of {len(settings)} rows." if len(settings) > 1000 else ""
    return Table.of(texts, caption + cut, most=1000)


def page(design: Design) -> Page:
    plan = design.plan
    steps = (
        f"Do the runs in this order, enter {', '.join(design.responses)} for each, and give the sheet to fit."
    )
    figures = [
        ("Runs", str(len(design.sheet))),
        ("Factors", str(plan.settings.shape[1])),
        ("Different settings", str(len(plan.settings.drop_duplicates()))),
    ]
    sections = [
        Section("Run sheet", [settings_table(design.sheet)]),
        Section("Effects that cannot be told apart", [Bullets(plan.aliases)] if plan.aliases else []),
    ]
    verdict = Verdict(design.headline, [*plan.notes, steps], figures)
    return Page("Plan of experiments", f"seed {design.seed}", [verdict], sections)
