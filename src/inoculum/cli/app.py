from typing import Annotated

from cyclopts import Parameter

from inoculum.cli.options import Jobs
from inoculum.cli.output import note
from inoculum.common.extras import require


def app(
    *,
    port: int | None = None,
    no_browser: Annotated[bool, Parameter(show_default=False)] = False,
    jobs: Jobs = None,
) -> None:
    """Do all of this in a browser. The page is served to this computer alone.

    Parameters
    ----------
    port
        The port to listen on. Default: a free one.
    no_browser
        Print the address without opening it.
    """
    require("app", "inoculum.web.serving").serve(port, not no_browser, jobs, note)
