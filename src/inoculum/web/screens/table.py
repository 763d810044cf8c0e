"""The pages, in the order of the menu."""

from collections.abc import Callable
from typing import NamedTuple

from inoculum.web.forms import Form
from inoculum.web.screens import (
    curves,
    data,
    design,
    download,
    fit,
    forecast,
    identify,
    predict,
    profiler,
    rank,
    simulate,
)
from inoculum.web.views import View


class Screen(NamedTuple):
    name: str
    group: str
    title: str
    heading: str
    show: Callable[[Form], View]


SCREENS = (
    Screen("data", "learn", "Data", "Your data", data.show),
    Screen("curves", "learn", "Growth curves", "Growth and survival curves", curves.show),
    Screen("fit", "learn", "Fit", "Fit a model", fit.show),
    Screen("profiler", "use", "Profiler", "Profiler", profiler.show),
    Screen("predict", "use", "Predict", "Predict new rows", predict.show),
    Screen("forecast", "use", "Forecast", "Storage forecast", forecast.show),
    Screen("simulate", "use", "Simulate", "Simulate a run", simulate.show),
    Screen("identify", "use", "Identify", "Identify an isolate", identify.show),
    Screen("design", "plan", "Design", "Plan experiments", design.show),
    Screen("rank", "plan", "Rank", "Rank designs", rank.show),
    Screen("download", "keep", "Download", "Take it with you", download.show),
)
