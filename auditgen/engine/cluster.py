"""Runs tasks on a Dask cluster. Each worker gets the data once, and needs no shared disk."""

import time
import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from auditgen.engine.cache import source_digest
from auditgen.engine.execution import Runner
from auditgen.engine.tasks import Arrays, Task
from auditgen.engine.workspace import Workspace
from auditgen.errors import AuditError, import_extra

if TYPE_CHECKING:
    import distributed
else:
    distributed = import_extra("distributed", "dask")

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 30
_RESUME = "Run the command again: finished fits are in the cache."


class _Holder(distributed.WorkerPlugin):
    """A plugin reaches every worker, also one that joins or restarts later."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def teardown(self, worker: Any) -> None:
        self.workspace.cancelled.set()


def _run_on_worker(task: Task, holder: str, source: str) -> Arrays:
    if source != source_digest():
        raise AuditError("A worker has another version of auditgen. Install the same one on all.")
    # Never restored: another task in this process may be relying on it.
    threadpool_limits(1)
    return task.run(distributed.get_worker().plugins[holder].workspace)


@contextmanager
def cluster_runner(workspace: Workspace, address: str) -> Iterator[Runner]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AuditError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from error
    holder = f"auditgen-{uuid.uuid4().hex}"
    with client:
        try:
            try:
                client.register_plugin(_Holder(workspace), name=holder)
                yield lambda tasks: _results(client, tasks, holder)
            finally:
                if client.status == "running":
                    client.unregister_worker_plugin(holder)
        except ImportError as error:
            raise AuditError(f"A worker lacks a library ({error}). Install it there.") from error
        except distributed.KilledWorker as error:
            raise AuditError(
                f"Workers keep dying on one fit, most likely for lack of memory. {_RESUME}"
            ) from error
        except (OSError, CancelledError) as error:
            raise AuditError(f"The scheduler at {address} was lost ({error}). {_RESUME}") from error


def _results(
    client: Any, tasks: Sequence[Task], holder: str
) -> Generator[tuple[int, Arrays], None, None]:
    pending = {
        client.submit(
            _run_on_worker, task, holder, source_digest(), pure=False, priority=-index
        ): index
        for index, task in enumerate(tasks)
    }
    finished = distributed.as_completed(pending, loop=client.loop)
    last_worker_seen = time.monotonic()
    try:
        while pending:
            for future in finished.next_batch(block=False):
                try:
                    arrays = future.result(timeout=NO_WORKER_SECONDS)
                except TimeoutError:
                    finished.add(future)  # Its worker died; the scheduler is computing it again.
                    continue
                yield pending.pop(future), arrays
            if client.nthreads():
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > NO_WORKER_SECONDS:
                raise AuditError(
                    f"The cluster has had no worker for {NO_WORKER_SECONDS} seconds. "
                    f"Start one with `dask worker`. {_RESUME}"
                )
            time.sleep(0.05)
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))
