"""The data source `lade`.

Spark plans a write, runs its tasks and commits it in different processes, with nothing alive in between. So the load
runs twice on the driver, under one id: first as far as its orders for the executors, and then with their answers.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceArrowWriter, DataSourceStreamArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from lade import _engine
from lade._data import simplify
from lade._errors import UsageError, engine_errors, make
from lade._results import Result
from lade.spark._cluster import Round, spread, this_task, work
from lade.spark._options import parse_options, settings_of


@dataclass(frozen=True, repr=False)
class Surroundings:
    """Those of the program that registered the source, for the processes that Spark starts beside its driver."""

    folder: str
    variables: Mapping[str, str]

    @contextmanager
    def entered(self) -> Iterator[None]:
        before = dict(os.environ)
        os.environ.update(self.variables)
        try:
            with chdir(self.folder if os.path.isdir(self.folder) else "."):
                yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@dataclass(frozen=True)
class Ticket:
    load_id: str
    run_id: str


@dataclass(frozen=True)
class Staged(WriterCommitMessage):
    ticket: Ticket
    answer: bytes


class Stopped(Exception):
    """The load is not to go past the point at which executors stage its rows."""


class FrameLoad:
    def __init__(self, options: Mapping[str, object], schema: StructType, surroundings: Surroundings) -> None:
        for field in schema.fields:
            if _holds_variant(field.dataType.jsonValue()):
                fix = f'select to_json of it, and give the option columns as {{"{field.name}": "json"}}'
                raise make(UsageError, f"column {field.name}", "Spark hands a VARIANT over in its own encoding", fix)
        self._options, self._surroundings = options, surroundings
        self._no_rows = to_arrow_schema(schema).empty_table()

    def plan(self, ticket: Ticket) -> bytes | None:
        """The orders for executors; None if the run has loaded already."""
        given: list[bytes] = []

        def stop(orders: bytes, _: list[bytes]) -> list[bytes]:
            given.append(orders)
            raise Stopped

        with suppress(Stopped):
            self._run(ticket, stop)
        return given[0] if given else None

    def commit(self, messages: Sequence[WriterCommitMessage | None]) -> None:
        staged = [message for message in messages if isinstance(message, Staged)]
        if len(staged) != len(messages):
            raise RuntimeError("Spark commits a write of which a task has not finished")
        if staged and staged[0].answer:
            self._run(staged[0].ticket, lambda *_: [message.answer for message in staged])

    def abort(self, ticket: Ticket) -> None:
        """A load that stops clears what was staged for it."""
        self.plan(ticket)

    def _run(self, ticket: Ticket, run_round: Round) -> Result:
        with self._surroundings.entered(), engine_errors():
            started = _engine.Run(settings_of(self._options, ticket.load_id, ticket.run_id), simplify)
            started.add_stream(self._no_rows.__arrow_c_stream__(), True)
            return spread(started, run_round)


def _holds_variant(kind: str | dict[str, Any]) -> bool:
    if isinstance(kind, str):
        return kind == "variant"
    inner = [kind[part] for part in ("elementType", "keyType", "valueType") if part in kind]
    return any(map(_holds_variant, inner + [field["type"] for field in kind.get("fields", [])]))


def _stage(orders: bytes | None, ticket: Ticket, batches: Iterator[pa.RecordBatch]) -> Staged:
    if orders is None:
        return Staged(ticket, b"")
    first = next(batches, None)
    schema = pa.schema([]) if first is None else first.schema
    rows = pa.RecordBatchReader.from_batches(schema, [] if first is None else chain([first], batches))
    return Staged(ticket, work(orders, rows=rows.__arrow_c_stream__(), run_id=ticket.run_id))


class BatchWriter(DataSourceArrowWriter):
    def __init__(self, load: FrameLoad, run_id: object) -> None:
        self._load = load
        self._ticket = Ticket(_engine.new_id(), str(run_id or _engine.new_id()))
        self._orders = load.plan(self._ticket)

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Staged:
        return _stage(self._orders, self._ticket, iterator)

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        self._load.commit(messages)

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        self._load.abort(self._ticket)


class StreamWriter(DataSourceStreamArrowWriter):
    """Spark makes one to send to a batch's tasks, and another to commit it, which needs no orders."""

    def __init__(self, load: FrameLoad) -> None:
        self._load = load
        self._load_id = _engine.new_id()
        self._orders: bytes | None = None

    def __getstate__(self) -> dict[str, object]:
        self._orders = self._orders or self._load.plan(Ticket(self._load_id, _engine.new_id()))
        return self.__dict__

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Staged:
        # Every query counts its batches from 0, and so does one whose checkpoint was deleted.
        query, batch = map(this_task().getLocalProperty, ("sql.streaming.queryId", "streaming.sql.batchId"))
        if query is None or batch is None:
            raise make(UsageError, "the stream", "it has no batches", "use a trigger that is not continuous")
        return _stage(self._orders, Ticket(self._load_id, f"{query}:{batch}"), iterator)

    def commit(self, messages: list[WriterCommitMessage | None], batchId: int) -> None:
        self._load.commit(messages)

    def abort(self, messages: list[WriterCommitMessage | None], batchId: int) -> None:
        if staged := next((message for message in messages if isinstance(message, Staged)), None):
            self._load.abort(staged.ticket)


def register(spark: SparkSession, connections: Mapping[str, str | Mapping[str, Any]] | None = None) -> None:
    """Makes `format("lade")` known to the session.

    `connections` gives ids their URLs or connection objects, which Spark never shows. Other ids are looked up as
    always, with the current folder and the LADE_ variables as they are now.
    """
    variables = {name: value for name, value in os.environ.items() if name.startswith("LADE_")}
    for name, connection in (connections or {}).items():
        variables[_engine.variable_for(name)] = connection if isinstance(connection, str) else json.dumps(connection)
    surroundings = Surroundings(os.getcwd(), variables)

    class Lade(DataSource):
        @classmethod
        def name(cls) -> str:
            return "lade"

        def writer(self, schema: StructType, overwrite: bool) -> BatchWriter:
            options = parse_options(self.options, overwrite)
            return BatchWriter(FrameLoad(options, schema, surroundings), options.get("run_id"))

        def streamWriter(self, schema: StructType, overwrite: bool) -> StreamWriter:
            options = parse_options(self.options, overwrite)
            if "run_id" in options:
                raise make(UsageError, "option runId", "each batch of a stream has its own", "leave it out")
            return StreamWriter(FrameLoad(options, schema, surroundings))

    spark.dataSource.register(Lade)
