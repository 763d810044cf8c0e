from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json, ModelFile, ReportOut, Seed, TableOut
from inoculum.cli.output import emit_result, progress_bar, say_verdicts
from inoculum.cli.pairs import pairs
from inoculum.cli.reading import Reading, read_data


def rank(
    model: ModelFile,
    /,
    *,
    factor: Annotated[list[str] | None, Parameter(alias="--set")] = None,
    candidates: Path | None = None,
    vary: list[str] | None = None,
    log: Path | None = None,
    days: int = 170,
    profiles: int = 20,
    target: str | None = None,
    minimise: Annotated[bool, Parameter(alias="--minimize", show_default=False)] = False,
    keep: list[str] | None = None,
    optimum: Annotated[bool, Parameter(show_default=False)] = False,
    propose: int | None = None,
    replicates: int = 1,
    seed: Seed = 0,
    out: TableOut = None,
    report: ReportOut = None,
    json: Json = False,
    jobs: Jobs = None,
    reading: Reading | None = None,
) -> None:
    """Simulate candidate designs, rank them, and propose what to try next.

    Parameters
    ----------
    factor
        An input and its levels, as HDR=0.5,1.8,4; or a range to search for the optimum, as HDR=0.5:4.
    candidates
        A table with a row for each design.
    vary
        An input that changes at random from day to day, as flow=127:516.
    log
        A table from which the inputs that lack a value are resampled.
    days
        The length of each profile.
    profiles
        How many random profiles every design meets.
    target
        Which target to rank by, if the model has several.
    minimise
        Lower is better.
    keep
        Hold another target within bounds, as cost=:5 or pH=6.5:7.5.
    optimum
        Search the tested range of every input that lacks a value.
    propose
        In place of the ranking, give a run sheet of this many experiments to run next.
    replicates
        How often each proposed experiment is run.
    """
    listed, logged = (None if each is None else read_data(each, reading) for each in (candidates, log))
    with progress_bar() as progress:
        result = inoculum.rank(
            model,
            pairs("--factor", factor, "HDR=0.5,1.8,4"),
            candidates=listed,
            vary=pairs("--vary", vary, "flow=127:516"),
            log=logged,
            days=days,
            profiles=profiles,
            target=target,
            minimise=minimise,
            keep=pairs("--keep", keep, "cost=:5"),
            optimum=optimum,
            propose=propose,
            replicates=replicates,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    emit_result(result, out, report, json)
    say_verdicts(result.page)
