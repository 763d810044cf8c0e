"""The server, which listens on loopback alone."""

import socket
import webbrowser
from collections.abc import Callable
from pathlib import Path
from threading import Thread

import uvicorn
from shiny import App, Inputs, Outputs, Session
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.types import ASGIApp

from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.report.html import ASSETS, plotly_script
from inoculum.web.bench import Bench
from inoculum.web.guard import guarded
from inoculum.web.shell import shell
from inoculum.web.transfers import transfer_routes
from inoculum.web.wiring import wire

HOST = "127.0.0.1"


def application(jobs: int | None) -> ASGIApp:
    benches: dict[str, Bench] = {}

    def open_tab(inputs: Inputs, outputs: Outputs, session: Session) -> None:
        benches[session.id] = Bench(jobs)
        session.on_ended(lambda: benches.pop(session.id).close())
        wire(benches[session.id], inputs, outputs)

    assets = {"/app": Path(__file__).parent / "assets", "/report": ASSETS, "/plotly.js": plotly_script()}
    pages = App(shell(), open_tab, static_assets=assets)
    return guarded(Starlette(routes=[*transfer_routes(benches), Mount("/", pages)]))


def serve(port: int | None, open_browser: bool, jobs: int | None, say: Callable[[str], None]) -> None:
    """Run until Ctrl-C."""
    jobs = Work(jobs).jobs
    try:
        listener = socket.create_server((HOST, port or 0))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another --port, or leave it out for a free one."
        ) from error
    # Otherwise each small reply waits 40 ms for the one before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    say(f"Inoculum is at {address}\nKeep this window open while you work. Ctrl-C stops it.")
    if open_browser:
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    # No pings: a laptop that sleeps would miss one, and lose the work in its tab.
    settings = uvicorn.Config(
        application(jobs),
        log_level="warning",
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    with listener:
        uvicorn.Server(settings).run([listener])
