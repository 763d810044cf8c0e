"""Running pieces of work on a Dask cluster."""

# Dask's own functions have no annotations.
# mypy: allow-untyped-calls

import asyncio
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, lru_cache, partial
from importlib import metadata
from math import inf
from time import monotonic
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, Security, rpc
from threadpoolctl import ThreadpoolController

from inoculum.common.errors import InputError
from inoculum.common.version import __version__
from inoculum.common.work import ThreadPool

_CONNECT_SECONDS = 4
_WORTH_SHARING = 2000  # bytes
_LOST = "The Dask cluster {}. Nothing was written; check the cluster's logs, and run the command again."


class _Parcel:
    """A pickled value. Dask neither looks inside it nor hands out its arrays as read-only views."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Parcel, (self.pickled,)

    @cached_property
    def value(self) -> Any:
        return cloudpickle.loads(self.pickled)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the BLAS libraries takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


class _OneBlasThread:
    """Holds a worker's BLAS to one thread, as it is at home, for as long as any piece is running there."""

    def __init__(self) -> None:
        # Always from the same thread, since threadpoolctl lets no other lift a limit.
        self._keeper, self._running, self._limits = ThreadPoolExecutor(1), 0, ExitStack()

    def _count(self, change: int) -> None:
        self._running += change
        pools = _thread_pools(len(sys.modules))
        if not self._running:
            self._limits.close()
        elif any(each.num_threads != 1 for each in pools.lib_controllers):
            self._limits.enter_context(pools.limit(limits=1))

    def __enter__(self) -> None:
        self._keeper.submit(self._count, 1).result()

    def __exit__(self, *_: object) -> None:
        self._keeper.submit(self._count, -1).result()


_one_blas_thread = _OneBlasThread()


def _run(names: _Parcel, *parcels: _Parcel) -> _Parcel:
    """Call the first parcel on the others, the last of which are the keywords `names`."""
    function, *values = (each.value for each in parcels)
    cut = len(values) - len(names.value)
    with _one_blas_thread:
        result = function(*values[:cut], **dict(zip(names.value, values[cut:], strict=True)))
    return _Parcel(cloudpickle.dumps(result))


class ClusterPool:
    """One stage's pieces. A large argument that many of them share is sent once."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._shared: dict[int, tuple[object, Any]] = {}

    def _sent(self, value: object) -> Any:
        if id(value) not in self._shared:
            parcel = _Parcel(cloudpickle.dumps(value))
            if len(parcel.pickled) < _WORTH_SHARING:
                return parcel
            # As a task, which the scheduler can run again if a worker dies; scattered data would be lost.
            # The value is kept so that its id is not reused.
            self._shared[id(value)] = value, self._client.submit(_Parcel, parcel.pickled, pure=False)
        return self._shared[id(value)][1]

    def submit(self, piece: Callable[[], Any]) -> Future[Any]:
        if self._client.status != "running":
            raise InputError(_LOST.format("went away"))
        call = partial(piece)
        parts = tuple(call.keywords), call.func, *call.args, *call.keywords.values()
        future: Future[Any] = self._executor.submit(_run, *map(self._sent, parts))
        return future

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result().value
        except CancelledError as error:
            raise InputError(_LOST.format("went away or cancelled the work")) from error
        except KilledWorker as error:
            raise InputError(_LOST.format("lost every worker that took one piece of the work")) from error

    def close(self) -> None:
        if self._client.status == "running":
            self._executor.shutdown(wait=False)
        self._shared.clear()


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._threads, self._asked = client, 0, -inf
        versions = client.run(metadata.version, "inoculum", on_error="return")
        for worker, version in versions.items():
            if version != __version__:
                has = f"Inoculum {version}" if isinstance(version, str) else "no Inoculum"
                raise InputError(
                    f"The Dask worker {worker} has {has}. Install Inoculum {__version__} on every machine."
                )

    @property
    def threads(self) -> int:
        """Workers come and go. The scheduler is asked at most once a second."""
        if monotonic() - self._asked > 1:
            try:
                self._threads, self._asked = sum(self._client.nthreads().values()), monotonic()
            except (OSError, RuntimeError) as error:
                raise InputError(_LOST.format("went away")) from error
        return self._threads

    def pool(self) -> ClusterPool:
        return ClusterPool(self._client)


async def _is_scheduler(address: str) -> bool:
    """A Client waits for ever on a port that accepts and stays silent, so this asks first."""
    security = Security().get_connection_args("client")
    async with rpc(address, timeout=_CONNECT_SECONDS, connection_args=security) as server:
        identity = await asyncio.wait_for(server.identity(), _CONNECT_SECONDS)
    return bool(identity["type"] == "Scheduler")


def _connect(address: str) -> Any:
    # In a thread of its own, since a notebook's thread already has an event loop.
    with (
        closing(ThreadPool(1)) as aside,
        suppress(OSError, ValueError, MemoryError),  # what a bad address, or another program's answer, raises
    ):
        if aside.submit(lambda: asyncio.run(_is_scheduler(address))).result(_CONNECT_SECONDS + 1):
            return Client(address, set_as_default=False)
    raise InputError(
        f"No Dask scheduler answers at '{address}'. Check that it is running and give its address, "
        "such as tcp://HOST:8786, or leave out --scheduler to work on this computer."
    )


@contextmanager
def joined(scheduler: Any) -> Iterator[Cluster]:
    """`scheduler` is an address, a Dask cluster, or a client, which is left open."""
    if isinstance(scheduler, Client):
        yield Cluster(scheduler)
        return
    own = _connect(scheduler) if isinstance(scheduler, str) else Client(scheduler, set_as_default=False)
    with own:
        yield Cluster(own)
