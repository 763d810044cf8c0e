"""Files on their way in and out. A tab reaches its own bench alone, by its secret session id."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from inoculum.tables.reading.limits import MOST_BYTES
from inoculum.web.bench import Bench
from inoculum.web.problems import explained, in_lab_words

_LABELS = {"compact": "Compact exports"}


def transfer_routes(benches: Mapping[str, Bench]) -> list[Route]:
    def bench_of(request: Request) -> Bench:
        if request.path_params["session"] not in benches:
            raise HTTPException(404)
        return benches[request.path_params["session"]]

    async def upload(request: Request) -> Response:
        arrival = bench_of(request).new_upload(request.query_params.get("name", ""))
        with arrival.path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
                if file.tell() > MOST_BYTES:
                    break  # enough for the reader to refuse it in its own words
        return PlainTextResponse(str(arrival.number))

    def download(request: Request) -> Response:
        bench = bench_of(request)
        if (wanted := bench.downloads.get(request.query_params.get("key", ""))) is None:
            raise HTTPException(404)
        with TemporaryDirectory(dir=bench.folder) as folder:
            try:
                made = wanted.write(path := Path(folder, wanted.file))
            except Exception as error:
                return PlainTextResponse(in_lab_words(explained(error), _LABELS))
            disposition = f"attachment; filename*=utf-8''{quote(wanted.file)}"
            notes = in_lab_words(" ".join(getattr(made, "notes", ())), _LABELS)
            headers = {"Content-Disposition": disposition, "Cache-Control": "no-store", "Notes": quote(notes)}
            return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")

    return [
        Route("/files/{session}", upload, methods=["POST"]),
        Route("/files/{session}", download, methods=["GET"]),
    ]
