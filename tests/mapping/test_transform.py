import os
import socket
from decimal import Decimal

import pytest

from tests.mapping.project import PIPELINE, assert_mentions

ORDERS = "id,country,cents\n1,de,150\n2,fr,200\n3,de,50\n4,de,0\n"


def test_it_reads_the_mapped_rows_and_its_result_is_keyed_and_typed(shop):
    shop.add(ORDERS).rule(
        where="cents > 0",
        rename={"country": "land"},
        calculated=[{"name": "amount", "expression": "cents / 100"}],
        transform="select land, sum(amount) as total, count(*) as n from input group by land",
        primaryKey=["land"],
        columns={"n": "int16"},
    )
    assert shop.run().counts("rows", "filtered") == (2, 1)
    assert shop.records() == [{"land": "de", "total": Decimal(2), "n": 2}, {"land": "fr", "total": Decimal(2), "n": 1}]
    assert shop.target.columns("t")["n"] == "smallint"


def test_each_run_transforms_only_its_new_rows_and_may_change_the_result(shop):
    shop.add(ORDERS).rule(transform="select count(*) as n from input").run()
    shop.run()
    shop.add("id,country,cents\n5,de,1\n").rule(transform="select count(*) as n, max(id) as id from input;").run()
    assert shop.records() == [{"n": 1, "id": 5}, {"n": 4, "id": None}]


def test_source_order_survives_for_a_merge(shop):
    rows = "".join(f"{n % 3},{n}\n" for n in range(9000))
    shop.add("id,n\n" + rows).rule(transform="select id, -n as n from input", primaryKey=["id"]).run()
    assert shop.column("n") == [-8997, -8998, -8999]


def test_objects_are_columns_and_lists_are_json(shop):
    shop.add([{"id": 1, "user": {"name": "Ann"}, "tags": ["a", "b"]}])
    shop.rule(transform="select user__name, unnest(tags::varchar[]) as tag from input").run()
    assert sorted(shop.column("tag")) == ["a", "b"]


def test_lists_and_structs_in_the_result_are_flattened(shop):
    shop.add(ORDERS).rule(transform="select {'n': count(*)} as stats, list(id order by id) as ids from input").run()
    assert (shop.records(), shop.column("value", "t__ids")) == ([{"stats__n": 4}], [1, 2, 3, 4])


def test_an_empty_result_creates_the_table_and_empties_it_in_a_replace(shop):
    shop.add(ORDERS).rule(mode="replace", transform="select id from input where id > ${AFTER}")
    for after, ids in [("9", []), ("3", [4]), ("9", [])]:
        shop.run(env={"AFTER": after})
        assert shop.column("id") == ids


def test_a_source_without_records_empties_it_too(shop):
    shop.add([{"id": 1}]).rule(mode="replace", transform="select id + 1 as n from input").run()
    shop.lade.write("t/1.jsonl", "")
    shop.run()
    assert (shop.records(), shop.target.data_columns("t")) == ([], ["n"])


def test_a_result_that_does_not_fit_is_quarantined_and_replayed_as_it_is(shop):
    shop.target.rows("create table t (n smallint)")
    report = shop.add(ORDERS).rule(transform="select cents * 200 as n from input").run()
    assert (report.status, shop.column("n")) == ("flagged", [0, 10_000, 30_000])
    shop.target.rows("alter table t alter n type integer")
    shop.loader.replay()
    assert shop.column("n") == [0, 10_000, 30_000, 40_000]


def test_a_record_that_does_not_fit_never_reaches_the_query(shop):
    shop.add(ORDERS + "5,de,many\n6,de,1,2\n").add("id,country,cents\n7,de,few\n")
    shop.rule(columns={"cents": "int"}, transform="select sum(cents) as total from input").run()
    assert shop.column("total") == [400]
    assert shop.target.rows("select _ingest_source_file, _ingest_row_number from t__quarantine order by 1, 2") == [
        ("t/1.csv", 6),
        ("t/1.csv", 7),
        ("t/2.csv", 2),
    ]
    assert ({"id": "7", "country": "de", "cents": "few"}, "column cents") in [
        (raw, reason.partition(":")[0]) for raw, reason in shop.quarantined()
    ]


def test_records_that_are_set_aside_do_not_pile_up_in_memory(shop):
    def peak_megabytes(records):
        shop.lade.write("t/1.csv", "n\n1\n" + f"{'x' * 4000},2\n" * records)
        with shop.lade.start("plan", PIPELINE) as process:
            assert f"quarantine {records:,}".encode() in process.stdout.read()
            return os.wait4(process.pid, 0)[2].ru_maxrss / 1024

    shop.add("n\n1\n").rule(transform="select count(*) as n from input")
    shop.lade.env["ASAN_OPTIONS"] = shop.lade.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
    assert peak_megabytes(20_000) - peak_megabytes(4_000) < 32


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("select id, contry from input", ["^", "did you mean country"]),
        ("selec id from input", ["^"]),
        ("select id from orders", ["input"]),
        ("select id, id from input", ["two columns", "AS"]),
    ],
)
def test_a_mistake_stops_the_run_before_any_row_moves(shop, query, words):
    assert_mentions(shop.add(ORDERS).rule(transform=query).refused(), "shop.json, line", "transform", *words)


def test_a_failure_on_a_row_fails_the_load(shop):
    assert_mentions(shop.add(ORDERS).rule(transform="select country::int as n from input").refused(1), "transform")


@pytest.mark.parametrize(
    "query",
    [
        "select * from read_csv('private.csv')",
        "select * from 'private.csv'",
        "select * from glob('*')",
        "select * from query('from read_text(''private.csv'')')",
        "select getenv('HOME') from input",
        "copy input to 'copy.csv'",
        "select 1; attach 'copy.duckdb'",
        "set enable_external_access = true",
    ],
)
def test_it_reaches_no_file_and_no_setting(shop, query):
    shop.lade.write("private.csv", "word\nswordfish\n")
    message = shop.add(ORDERS).rule(transform=query).refused()
    assert "transform" in message and "swordfish" not in message
    assert list(shop.lade.folder.glob("copy*")) == []


def test_it_reaches_no_network(shop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.csv"
        assert "transform" in shop.add(ORDERS).rule(transform=f"select * from '{url}'").refused()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_it_cannot_see_a_duckdb_target(duck_shop):
    duck_shop.add(ORDERS).rule(transform="select id from input").run()
    assert duck_shop.column("id") == [1, 2, 3, 4]
    assert "transform" in duck_shop.add(ORDERS).rule(transform="select id from t").refused()
