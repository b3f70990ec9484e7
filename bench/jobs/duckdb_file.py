import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from bench.context import Context
from bench.process import BenchError, figure_from, seconds_of
from bench.programs.duckdb_execute import OFFLINE
from bench.race import Contender, expect, race
from bench.results import Speed, at_most


def query(database: Path, statement: str) -> list[tuple[Any, ...]]:
    try:
        with duckdb.connect(database, read_only=True, config=dict(OFFLINE)) as connection:
            return connection.execute(statement).fetchall()
    except duckdb.Error as error:
        raise BenchError(f"{statement}: {error}") from error


def columns_of(database: Path) -> dict[str, str]:
    return {name: column_type for name, column_type, *_ in query(database, "DESCRIBE orders")}


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def create_like(database: Path, source: Path) -> str:
    """A CREATE TABLE AS from the CSV that gives the columns and types of Lade's table in `database`."""
    selected = []
    for name, column_type in columns_of(database).items():
        value = f'"{name}"'
        if name == "_ingest_row_number":
            # As many distinct values as row_number() gives, which would hold DuckDB to one thread.
            value = "id + 1"
        elif name.startswith("_ingest_"):
            value = literal(query(database, f"SELECT {value}::TEXT FROM orders LIMIT 1")[0][0])
        selected.append(f'CAST({value} AS {column_type}) AS "{name}"')
    return f"CREATE TABLE orders AS SELECT {', '.join(selected)} FROM read_csv({literal(source)})"


def duckdb_file(context: Context) -> Iterator[Speed]:
    """orders.csv into a new DuckDB file, against DuckDB's own CREATE TABLE AS"""
    orders, database = context.inputs.orders, context.scratch / "target.duckdb"
    lade = Contender("Lade", partial(seconds_of, context.lade.load(orders.path, database)))

    def reset() -> None:
        for file in context.scratch.glob(f"{database.name}*"):
            file.unlink()
        os.sync()

    reset()
    lade.run()
    columns = columns_of(database)
    own = Contender(
        "CREATE TABLE AS", partial(figure_from, "duckdb_execute", database, create_like(database, orders.path))
    )

    def check() -> None:
        expect("rows", query(database, "SELECT count(*) FROM orders")[0][0], orders.rows["orders"])
        expect("columns", columns_of(database), columns)

    seconds, own_seconds = race([lade, own], context.repeat, reset, check)
    yield Speed("orders.csv into DuckDB", seconds, own.name, own_seconds, at_most(1.1))
