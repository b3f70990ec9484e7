from collections.abc import Iterator

from bench.contenders import dlt_seconds, ingestr_speed, lade_load, load_once, psql_replay, race_into_postgres
from bench.context import Context
from bench.results import Speed, at_most, under

JOB = "orders.csv into Postgres"


def flat(context: Context) -> Iterator[Speed]:
    """orders.csv into Postgres, against psql's binary and CSV copies, dlt and ingestr"""
    orders = context.inputs.orders
    load_once(context, orders)
    binary = psql_replay(context, orders, "binary COPY", "binary")
    csv = psql_replay(context, orders, "CSV `\\copy`", "csv")
    contenders = [lade_load(context, orders), binary, csv]
    seconds, binary_seconds, csv_seconds = race_into_postgres(context, orders, contenders, context.repeat)
    yield Speed(JOB, seconds, binary.name, binary_seconds, at_most(1.15))
    yield Speed(JOB, seconds, csv.name, csv_seconds, under(1))
    if context.with_peers:
        yield Speed(JOB, seconds, "dlt", dlt_seconds(context, orders), None)
    yield from ingestr_speed(context, JOB, seconds, f"csv://{orders.path}", "orders")
