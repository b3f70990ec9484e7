import shlex
from collections.abc import Iterator
from functools import partial

from bench.contenders import ingestr_speed, load_once
from bench.context import Context
from bench.postgres import query
from bench.process import Command, figure_from, seconds_of
from bench.race import Contender, race
from bench.results import Memory, Result, Speed, at_most, under

JOB = "Postgres to Postgres"
SOURCE = "copy_source"


def make_source(context: Context) -> None:
    """Leaves the orders in the benchmark's database as an application would have them: with a key, and no lineage."""
    load_once(context, context.inputs.orders)
    postgres = context.postgres
    own = ", ".join(column for column in postgres.columns("orders") if not column.startswith("_ingest_"))
    query(postgres.url, f"CREATE TABLE plain AS SELECT {own} FROM orders; DROP TABLE orders")
    query(postgres.url, "ALTER TABLE plain RENAME TO orders; ALTER TABLE orders ADD PRIMARY KEY (id)")


def copy(context: Context) -> Iterator[Result]:
    """a Postgres table into another database, against a pipe between two binary COPYs, and ingestr"""
    postgres, rows = context.postgres, context.inputs.orders.rows
    make_source(context)
    postgres.snapshot(SOURCE)
    source_url = f"{postgres.url.rpartition('/')[0]}/{SOURCE}"
    command: Command = [context.lade.binary, "load", source_url, postgres.url, "--from=orders", "--mode=append"]
    postgres.reset()
    yield Memory(JOB, context.scale, figure_from("peak_memory", *command), under(300))

    columns = postgres.columns("orders")
    selected = []
    for name, definition in columns.items():
        constant = query(postgres.url, f"SELECT quote_literal({name}) FROM orders LIMIT 1")[0][0]
        selected.append(f"{constant}::{definition}" if name.startswith("_ingest_") else name)
    create = f"CREATE TABLE orders ({', '.join(f'{name} {definition}' for name, definition in columns.items())})"
    psql = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
    out = [*psql, source_url, "-c", f"COPY (SELECT {', '.join(selected)} FROM orders) TO STDOUT (FORMAT binary)"]
    into = [*psql, postgres.url, "-1", "-c", create, "-c", "COPY orders FROM STDIN (FORMAT binary)"]
    pipe: Command = ["bash", "-o", "pipefail", "-c", f"{shlex.join(out)} | {shlex.join(into)}"]

    contenders = [Contender("Lade", partial(seconds_of, command)), Contender("COPY pipe", partial(seconds_of, pipe))]
    seconds, pipe_seconds = race(contenders, context.repeat, postgres.reset, partial(postgres.expect_rows, rows))
    yield Speed(JOB, seconds, "binary COPY pipe", pipe_seconds, at_most(1.15))
    yield from ingestr_speed(context, JOB, seconds, postgres.socket_url(SOURCE), "public.orders")
