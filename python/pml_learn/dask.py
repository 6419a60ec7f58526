"""Training and scoring on a Dask DataFrame."""

import uuid
from collections.abc import Iterable
from typing import Any

import dask
import numpy as np
from distributed import Client, Future, futures_of, get_worker, secede, wait

from . import _native
from ._errors import DataError, Error, SettingError, warn
from ._mesh import Mesh, RankLost
from ._model import Model
from ._progress import Observer
from ._request import prepare
from ._source import source_of

__all__ = ["predict", "predict_table", "train"]

POLL_SECONDS = 0.25


def train(client: Client, data: Any, target: str, **settings: Any) -> Model:
    """Trains on all workers. Boosting gives the model of `pml_learn.train(data.compute(), target)`.

    `valid` is a table that every worker gets whole. If a worker is lost, this raises.
    """
    if not isinstance(target, str | int):
        raise SettingError("with Dask, target must be the name of one column")
    if dask.is_dask_collection(settings.get("valid")):
        settings["valid"] = client.compute(settings["valid"]).result()
    partitions = _compute(client, data)
    runs = _runs(client, partitions)
    addresses = list(runs)
    job = f"pml-{uuid.uuid4().hex}"
    ranks: list[Future] = []
    try:
        client.run(Mesh.open, job=job, addresses=addresses, workers=addresses)
        for address, run in runs.items():
            arguments = (job, run, target, settings)
            ranks.append(client.submit(_train_rank, *arguments, workers=[address], pure=False))
        _wait_for(client, ranks, addresses)
        model: Model = ranks[0].result()
    finally:
        client.cancel(ranks)
        client.run(Mesh.shut, job=job, workers=_alive(client, addresses), on_error="ignore")
    for warning in model.describe()["warnings"]:
        warn(warning)
    return model


def predict_table(model: Model, data: Any) -> Any:
    """`Model.predict_table` of each partition, as a lazy Dask DataFrame with the same index."""
    meta = model.predict_table(data._meta)
    return data.map_partitions(_predict_table, dask.delayed(model), meta=meta)


def predict(model: Model, data: Any) -> Any:
    """The column `prediction` of that table."""
    return predict_table(model, data)["prediction"]


def _predict_table(partition: Any, model: Model) -> Any:
    return model.predict_table(partition)


def _compute(client: Client, data: Any) -> list[Future]:
    """Has each worker make one run of the partitions, unless they were persisted somewhere."""
    lazy = data.to_delayed()
    if futures_of(data):
        return list(client.compute(lazy))
    workers = sorted(client.nthreads())
    partitions = []
    for rank, worker in enumerate(workers):
        run = lazy[len(lazy) * rank // len(workers) : len(lazy) * (rank + 1) // len(workers)]
        partitions += client.compute(run, workers=[worker], allow_other_workers=True)
    return partitions


def _runs(client: Client, partitions: list[Future]) -> dict[str, list[Future]]:
    """Cuts the partitions into runs of about equal rows, each for the worker that has most of it."""
    rows = np.array(client.gather(client.map(len, partitions)))
    if not rows.any():
        raise DataError("the table has no rows")
    holders = client.who_has(partitions)
    free = sorted(client.nthreads())
    ranks = (np.cumsum(rows) - rows / 2) * len(free) // rows.sum()
    runs = {}
    for rank in np.unique(ranks[rows > 0]):
        run = np.flatnonzero((ranks == rank) & (rows > 0))
        held = [sum(rows[at] for at in run if own in holders[partitions[at].key]) for own in free]
        runs[free.pop(int(np.argmax(held)))] = [partitions[at] for at in run]
    return runs


def _alive(client: Client, addresses: Iterable[str]) -> list[str]:
    workers = client.nthreads()
    return [address for address in addresses if address in workers]


def _wait_for(client: Client, ranks: list[Future], addresses: list[str]) -> None:
    """Raises the error that the others follow from. Dask would wait for a lost worker for ever."""
    while True:
        try:
            wait(ranks, timeout=POLL_SECONDS)
        except TimeoutError:
            pass
        finished = [rank for rank in ranks if rank.done()]
        errors = [error for rank in finished if (error := rank.exception()) is not None]
        causes = [error for error in errors if not isinstance(error, RankLost)]
        lost = set(addresses).difference(_alive(client, addresses))
        if lost:
            raise Error(f"the worker {lost.pop()} was lost; train again, or resume a checkpoint")
        if causes or (errors and len(finished) == len(ranks)):
            raise (causes or errors)[0]
        if len(finished) == len(ranks):
            return


def _train_rank(job: str, run: list[Any], target: str, settings: dict[str, Any]) -> Model | None:
    worker = get_worker()
    mesh: Mesh | None = worker.extensions.get(job)
    if mesh is None:
        raise RankLost("the training was given up")
    # A rank waits for the others, whose tasks may need this thread first.
    secede()
    observer = Observer(callback=lambda _: mesh.check())
    settings = {"threads": worker.state.nthreads} | settings
    first, request = prepare(run[0], target, None, observer, settings)
    model = _native.train_parts([first, *map(source_of, run[1:])], request, mesh)
    return Model(model) if mesh.rank == 0 else None
