"""The ranks of one training, joined over the connections of their Dask workers."""

import asyncio
import concurrent.futures
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import numpy as np
from distributed import Status
from distributed.comm import connect
from distributed.protocol import to_serialize

from ._errors import Error

T = TypeVar("T")
MAX_COPIED_BYTES = 1 << 16


class RankLost(Error):
    """Another rank has failed, or the training was given up."""


def _uncopied(buffer: Any) -> Any:
    """A large buffer goes as a frame of its own. Dask's workers pay dearly for each fresh copy."""
    return to_serialize(memoryview(buffer)) if len(buffer) > MAX_COPIED_BYTES else buffer


class Mesh:
    """One worker's links. The native module calls `all_reduce` and `all_gather` from its threads."""

    def __init__(self, worker: Any, job: str, addresses: list[str]) -> None:
        self.worker = worker
        self.job = job
        self.addresses = addresses
        self.rank = addresses.index(worker.contact_address or worker.address)
        self.size = len(addresses)
        self.loop = asyncio.get_running_loop()
        self.links: dict[int, asyncio.Future[Any]] = {}
        self.closed = asyncio.Event()
        self.pending: concurrent.futures.Future[Any] | None = None

    @staticmethod
    def open(dask_worker: Any, job: str, addresses: list[str]) -> None:
        """Runs on the worker's event loop, as `close` does."""
        mesh = Mesh(dask_worker, job, addresses)
        dask_worker.extensions[job] = mesh
        dask_worker.handlers[job] = mesh._accept

    @staticmethod
    def shut(dask_worker: Any, job: str) -> None:
        if job in dask_worker.extensions:
            dask_worker.extensions[job].close()

    def close(self) -> None:
        self.worker.extensions.pop(self.job, None)
        self.worker.handlers.pop(self.job, None)
        self.closed.set()
        if self.pending is not None:
            self.pending.cancel()
        for link in self.links.values():
            if link.done() and not link.cancelled():
                asyncio.ensure_future(link.result().close())

    def check(self) -> None:
        if self.closed.is_set():
            raise RankLost("the training was given up")

    def all_reduce(self, own: bytes, is_sum: bool) -> Any:
        operation = np.add if is_sum else np.maximum

        def combine(mine: Any, theirs: Any) -> Any:
            received = np.frombuffer(theirs, np.int64)
            out = received if received.flags.writeable else None
            return operation(np.frombuffer(mine, np.int64), received, out=out).data.cast("B")

        return self._wait(self._combine_all(own, combine, _uncopied))

    def all_gather(self, own: bytes) -> list[bytes]:
        pairs = self._wait(self._combine_all(((self.rank, own),), lambda a, b: (*a, *b), tuple))
        return [bytes(part) for _, part in sorted(map(tuple, pairs))]

    def _wait(self, exchange: Coroutine[Any, Any, T]) -> T:
        self.pending = pending = asyncio.run_coroutine_threadsafe(exchange, self.loop)
        if self.closed.is_set():
            pending.cancel()
        try:
            return pending.result()
        except (OSError, concurrent.futures.CancelledError) as cause:
            raise RankLost(f"{self.worker.address} lost touch with another worker") from cause

    async def _combine_all(
        self, own: Any, combine: Callable[[Any, Any], Any], message: Callable[[Any], Any]
    ) -> Any:
        """Recursive doubling. Ranks past a power of two take part through a lower one."""
        power = 1 << (self.size.bit_length() - 1)
        if self.rank >= power:
            link = await self._link(self.rank - power)
            await link.write(message(own))
            return await link.read()
        extra = await self._link(self.rank + power) if self.rank + power < self.size else None
        if extra is not None:
            own = combine(own, await extra.read())
        for step in range(power.bit_length() - 1):
            link = await self._link(self.rank ^ (1 << step))
            await link.write(message(own))
            own = combine(own, await link.read())
        if extra is not None:
            await extra.write(message(own))
        return own

    def _slot(self, rank: int) -> asyncio.Future[Any]:
        if rank not in self.links:
            self.links[rank] = self.loop.create_future()
        return self.links[rank]

    async def _link(self, rank: int) -> Any:
        """The higher rank of a pair calls the lower one's worker, on the port that Dask opened."""
        slot = self._slot(rank)
        if rank < self.rank and not slot.done():
            link = await connect(self.addresses[rank], **self.worker.connection_args)
            slot.set_result(link)
            await link.write({"op": self.job, "rank": self.rank, "reply": False, "close": True})
        return await slot

    async def _accept(self, comm: Any, rank: int) -> Status:
        self._slot(rank).set_result(comm)
        # Returning gives the connection back to the worker.
        await self.closed.wait()
        return Status.dont_reply
