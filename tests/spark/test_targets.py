"""On each target, a load whose every split is staged twice leaves what one machine would."""

import pytest

from tests.harness.cli import BINARY
from tests.harness.loader import MODES, Loader, quarantined
from tests.spark.support import STAGING_ROUND, family, orders, spread, working_tables
from tests.vendors import traits_of


@pytest.fixture
def load(lade, target):
    return Loader(lade, target)


def pipeline(load, table, mode="append"):
    keys = {"mergeKeys": ["id"]} if mode == "merge" else {}
    grows = {"schemaChanges": "widen"} if traits_of(load.target).fixed_schema else {}
    return load.pipeline({"path": "in/"}, {"table": table, "mode": mode, **keys}, name=table, maxQuarantined=9, **grows)


def run_both(load, mode):
    alone = load.run(pipeline(load, "alone", mode))
    report = spread(load.lade, pipeline(load, "t", mode))
    assert report.status == alone.status, report.printed
    assert report.printed["splits"][-1] > 1
    for name, table in report.tables.items():
        assert table | {"name": ""} == alone.tables["alone" + name[1:]] | {"name": ""}
    assert family(load.target, "t") == family(load.target, "alone")
    assert not working_tables(load.target)


@pytest.mark.parametrize("mode", MODES)
def test_rows_children_and_quarantine_equal_one_machines(load, mode):
    load.write(orders(range(20)), "in/0.jsonl")
    load.write(orders(range(20, 40), late=1), "in/1.jsonl")
    load.write(orders(range(40, 60), late=1.5), "in/2.jsonl")
    run_both(load, mode)

    load.write(orders(range(60, 80)) + orders([3], qty="many"), "in/3.jsonl")
    load.write(orders(range(80, 99), later="x"), "in/4.jsonl")
    run_both(load, mode)
    assert [record["qty"] for record, _ in quarantined(load.target)] == ["many"]


def test_a_cluster_that_gives_up_leaves_nothing(load):
    load.write(orders(range(20)), "in/0.jsonl")
    load.run(pipeline(load, "t"))
    before = family(load.target, "t")
    for number in (1, 2):
        load.write(orders(range(20)), f"in/{number}.jsonl")
    report = spread(load.lade, pipeline(load, "t"), staging_round=STAGING_ROUND, fails=True)
    assert (report.status, len(report.printed["splits"])) == ("failed", STAGING_ROUND)
    assert family(load.target, "t") == before
    assert not working_tables(load.target)

    assert spread(load.lade, pipeline(load, "t")).counts("rows") == (40,)
    assert spread(load.lade, pipeline(load, "t")).counts("rows") == (0,)
    assert load.run(pipeline(load, "t")).counts("rows") == (0,)


def test_a_run_that_gets_in_between_is_not_doubled(load):
    for number in (0, 1):
        load.write(orders(range(20)), f"in/{number}.jsonl")
    file = pipeline(load, "t")
    report = spread(load.lade, file, staging_round=STAGING_ROUND, meanwhile=[BINARY, "run", file])
    assert "another run moved its position" in report.error
    assert load.target.count("t") == 40
    assert not working_tables(load.target)
