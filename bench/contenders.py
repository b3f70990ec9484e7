"""The ways of loading a file into an empty Postgres database."""

import os
import subprocess
from collections.abc import Iterator
from functools import partial

from bench.context import Context
from bench.postgres import psql_copy
from bench.process import Command, figure_from, seconds_of
from bench.race import Contender, race
from bench.results import Speed
from bench.workloads import Input


def lade_load(context: Context, source: Input) -> Contender:
    return Contender("Lade", partial(seconds_of, context.lade.load(source.path, context.postgres.url)))


def psql_replay(context: Context, source: Input, name: str, file_format: str, times: int = 1) -> Contender:
    """psql making the tables that the database holds now, lineage included, from rows that are exported beforehand."""
    postgres, statements = context.postgres, []
    for table in source.rows:
        file = context.scratch / f"{table}.{file_format}"
        postgres.export(f"SELECT * FROM {table}", file, file_format)
        columns = ", ".join(f"{column} {definition}" for column, definition in postgres.columns(table).items())
        statements += [f"CREATE TABLE {table} ({columns});", *[psql_copy(f"{table} FROM", file, file_format)] * times]
        statements += [f"{index};" for index in postgres.indexes(table)]
    return Contender(name, partial(postgres.psql, statements))


def race_into_postgres(context: Context, source: Input, contenders: list[Contender], repeat: int) -> list[float]:
    return race(contenders, repeat, context.postgres.reset, partial(context.postgres.expect_rows, source.rows))


def load_once(context: Context, source: Input) -> None:
    """Leaves Lade's tables in the database, for baselines to be modelled on. The time does not count."""
    warm_up = Contender("Lade, to prepare the baselines", lade_load(context, source).run)
    race_into_postgres(context, source, [warm_up], repeat=1)


def dlt_seconds(context: Context, source: Input) -> float:
    """dlt takes so long that it runs only once."""
    folder = context.scratch / f"dlt-{source.path.stem}"
    dlt = Contender("dlt", partial(figure_from, "dlt_load", source.path, context.postgres.url, folder))
    return race_into_postgres(context, source, [dlt], repeat=1)[0]


def ingestr_speed(context: Context, job: str, seconds: float, source: str, table: str) -> Iterator[Speed]:
    """It calls out when it runs, so it gets a namespace without a network. Where there can be none, it is left out."""
    isolated: Command = ["unshare", "--user", "--map-current-user", "--net"] if os.geteuid() else ["unshare", "--net"]
    if not context.with_peers or subprocess.run([*isolated, "true"], check=False).returncode != 0:
        return
    command: Command = [*isolated, "env", "INGESTR_DISABLE_TELEMETRY=true", f"HOME={context.scratch}", "ingestr"]
    command += ["ingest", "--yes", "--progress=log", "--incremental-strategy=append", f"--source-uri={source}"]
    command += [f"--source-table={table}", f"--dest-uri={context.postgres.socket_url()}", "--dest-table=public.orders"]
    ingestr = Contender("ingestr", partial(seconds_of, command))
    yield Speed(job, seconds, ingestr.name, race_into_postgres(context, context.inputs.orders, [ingestr], 1)[0], None)
