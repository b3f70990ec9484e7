"""The jobs, by the name that selects them. A job's one-line docstring is its entry in --help."""

from collections.abc import Callable, Iterator

from bench.context import Context
from bench.jobs.api import api
from bench.jobs.changes import changes
from bench.jobs.clickhouse import clickhouse
from bench.jobs.copy import copy
from bench.jobs.cores import cores
from bench.jobs.duckdb_file import duckdb_file
from bench.jobs.flat import flat
from bench.jobs.growth import growth
from bench.jobs.lakes import delta, iceberg
from bench.jobs.mapped import mapped
from bench.jobs.merge import merge
from bench.jobs.mysql import mysql
from bench.jobs.nested import nested
from bench.jobs.odbc import odbc
from bench.jobs.parquet import parquet
from bench.jobs.python import python
from bench.jobs.server import server
from bench.jobs.small import small
from bench.jobs.spark import spark
from bench.jobs.staging import staging
from bench.results import Result

JOBS: dict[str, Callable[[Context], Iterator[Result]]] = {
    "flat": flat,
    "duckdb": duckdb_file,
    "parquet": parquet,
    "merge": merge,
    "nested": nested,
    "mapped": mapped,
    "mysql": mysql,
    "copy": copy,
    "changes": changes,
    "small": small,
    "growth": growth,
    "cores": cores,
    "clickhouse": clickhouse,
    "staging": staging,
    "odbc": odbc,
    "delta": delta,
    "iceberg": iceberg,
    "api": api,
    "server": server,
    "python": python,
    "spark": spark,
}
