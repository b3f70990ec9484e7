import csv
from collections.abc import Iterator
from itertools import islice

from bench.contenders import lade_load, load_once, psql_replay, race_into_postgres
from bench.context import Context
from bench.results import Speed, at_most
from bench.workloads import Input


def first_orders(context: Context, count: int) -> Input:
    path = context.scratch / "few" / "orders.csv"
    path.parent.mkdir(exist_ok=True)
    with context.inputs.orders.path.open(newline="") as source, path.open("w", newline="") as out:
        csv.writer(out).writerows(islice(csv.reader(source), count + 1))
    return Input(path, {"orders": count})


def small(context: Context) -> Iterator[Speed]:
    """100 orders into an empty Postgres database, from start to exit, against psql's CSV copy"""
    orders = first_orders(context, 100)
    load_once(context, orders)
    copy = psql_replay(context, orders, "CSV `\\copy`", "csv")
    seconds, copy_seconds = race_into_postgres(context, orders, [lade_load(context, orders), copy], 3 * context.repeat)
    yield Speed("100 orders into Postgres", seconds, copy.name, copy_seconds, at_most(8))
