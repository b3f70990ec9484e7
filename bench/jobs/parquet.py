import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb

from bench.context import Context
from bench.jobs.duckdb_file import literal
from bench.process import figure_from, seconds_of
from bench.programs.duckdb_execute import OFFLINE
from bench.race import Contender, expect, race
from bench.results import Speed, at_most
from bench.workloads import Input


def expect_rows(file: Path, source: Input) -> None:
    with duckdb.connect(config=dict(OFFLINE)) as connection:
        found = connection.execute(f"SELECT count(id) FROM {literal(file)}").fetchall()
    expect("rows", found[0][0], source.rows["orders"])


def parquet(context: Context) -> Iterator[Speed]:
    """orders.csv into a Parquet file, against DuckDB's COPY with the same codec"""
    orders, file = context.inputs.orders, context.scratch / "orders.parquet"
    copy = f"COPY (FROM read_csv({literal(orders.path)})) TO {literal(file)} (FORMAT parquet, COMPRESSION snappy)"
    lade = Contender("Lade", partial(seconds_of, context.lade.load(orders.path, file, "--compression", "snappy")))
    own = Contender("DuckDB's COPY", partial(figure_from, "duckdb_execute", ":memory:", copy))

    def reset() -> None:
        file.unlink(missing_ok=True)
        os.sync()

    seconds, own_seconds = race([lade, own], context.repeat, reset, partial(expect_rows, file, orders))
    yield Speed("orders.csv into Parquet", seconds, own.name, own_seconds, at_most(0.9))
