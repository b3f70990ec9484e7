"""What the driver and the executors do for either kind of load."""

from collections.abc import Callable

from pyspark import TaskContext

from lade import _engine
from lade._errors import Error, engine_errors
from lade._results import Result
from lade._runs import finish

# Has the engine's orders carried out on each split, and gives the answers.
Round = Callable[[bytes, list[bytes]], list[bytes]]


def spread(started: _engine.Run, run_round: Round, cancel: Callable[[], object] = lambda: None) -> Result:
    """What a round raises is raised here, once the engine has cleared up."""
    failures: list[Exception] = []

    def guarded(orders: bytes, splits: list[bytes]) -> list[bytes] | None:
        try:
            return run_round(orders, splits)
        except Exception as failure:
            failures.append(failure)
            return None

    started.spread_over(guarded)
    try:
        return finish(started, cancel)
    except Error as error:
        if not failures:
            raise
        result = error.result
    failure = failures[0]
    if isinstance(failure, Error) and result:
        result["error"] = {"place": failure.place, "cause": failure.cause, "fix": failure.fix}
        failure.result = result
    raise failure


def this_task() -> TaskContext:
    task = TaskContext.get()
    assert task is not None
    return task


def work(orders: bytes, split: bytes = b"", rows: object | None = None, run_id: str = "") -> bytes:
    """On an executor, with as many threads as the task has cores. Splits are numbered as partitions are."""
    task = this_task()
    with engine_errors():
        return _engine.work(orders, split, task.partitionId(), task.cpus(), rows, run_id)
