"""Column types of users' own Postgres tables. The server rounds and pads silently, so Lade must check first."""

import json
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from tests.conformance.typed_values import check_every_value, every_type
from tests.harness.files import csv_text
from tests.harness.loader import MERGE, MODES, quarantined, records


@pytest.fixture
def target(postgres):
    return postgres


def misfits(target):
    return [int(raw["id"]) for raw, _ in quarantined(target)]


@pytest.mark.parametrize("mode", MODES)
def test_types_that_only_the_server_can_parse(load, target, mode):
    target.rows(
        "create type mood as enum ('sad', 'so so'); create domain positive as integer check (value > 0);"
        "create table t (id integer, m mood, host inet, p positive, ns integer[], span int4range, note text)"
    )
    load('id,m,host,p,ns,span,note\n1,so so,192.0.2.1/24,5,"{1,2}","[1,5)","\\N\t\\.\r\n"\n2,,,,,,""\n', *MODES[mode])
    assert target.rows("select id, m::text, host::text, p, ns, span::text, note from t order by id") == [
        (1, "so so", "192.0.2.1/24", 5, [1, 2], "[1,5)", "\\N\t\\.\r\n"),
        (2, None, None, None, None, None, ""),
    ]


def test_a_value_outside_an_enum_is_quarantined(load, target):
    target.rows("create type mood as enum ('sad', 'glad'); create table t (id integer, m mood)")
    load("id,m\n1,glad\n2,GLAD\n")
    assert (records(target), misfits(target)) == ([{"id": 1, "m": "glad"}], [2])


def test_a_value_that_only_the_server_can_parse_fails_the_load_by_name(load, target):
    target.rows("create table t (id integer, host inet)")
    error = load.refused("id,host\n1,192.0.2.1\n2,nowhere\n").error
    assert "host" in error and "nowhere" in error


def test_a_domain_is_checked_as_its_base_type_and_its_constraint_fails_the_load(load, target):
    target.rows("create domain price as numeric(5,2) check (value > 0); create table t (id integer, p price)")
    load("id,p\n1,1.25\n2,1.255\n")
    assert (records(target), misfits(target)) == ([{"id": 1, "p": Decimal("1.25")}], [2])
    assert "price" in load.refused("id,p\n3,1\n4,-1\n").error


def test_numeric_without_limits_keeps_every_digit(load, target):
    target.rows("create table t (id integer, n numeric)")
    numbers = ["0", "-0.00001", "1.500", "10000", "9" * 90 + "." + "1" * 60]
    load("id,n\n" + "".join(f"{n},{number}\n" for n, number in enumerate([*numbers, "1e30", "-2.5E-7"])))
    expected = [*numbers, "1" + "0" * 30, "-0.00000025"]
    assert [text for (text,) in target.rows("select n::text from t order by id")] == expected


def test_a_column_with_a_negative_scale_is_refused_rather_than_rounded(load, target):
    target.rows("create table t (id integer, n numeric(4,-2))")
    assert "column n" in load.refused("id,n\n1,1200\n2,1250\n").error


def test_money_does_not_round(load, target):
    target.rows("create table t (id integer, m money)")
    load("id,m\n1,1.25\n2,1.255\n")
    assert (target.rows("select id, m::numeric from t"), misfits(target)) == ([(1, Decimal("1.25"))], [2])


def test_lengths_count_characters_and_trailing_spaces(load, target):
    target.rows("create table t (id integer, v varchar(3), c char(2))")
    load("id,v,c\n1,倉😀é,ab\n2,abcd,ab\n3,abc ,ab\n4,a,abc\n")
    assert (records(target), misfits(target)) == ([{"id": 1, "v": "倉😀é", "c": "ab"}], [2, 3, 4])


def test_a_length_widens_on_request(load, target):
    target.rows("create table t (v varchar(3))")
    load("v\nabcdef\n", "--schema-changes", "widen")
    assert records(target) == [{"v": "abcdef"}]


def test_a_coarse_time_column_neither_rounds_nor_cuts_unasked(load, target):
    target.rows("create table t (id integer, ms timestamp(3), s timestamptz(0), clock time(0))")
    content = "id,ms,s,clock\n1,2031-01-01 00:00:00.9996,,\n2,,2031-01-01T00:00:00.6Z,\n3,,,08:30:00.6\n"
    load(content + "4,2031-01-01 00:00:00.123000,,\n")
    assert misfits(target) == [1, 2, 3]
    load(content, "--timestamp-precision", "truncate")
    assert target.rows("select * from t order by id") == [
        (1, datetime(2031, 1, 1, 0, 0, 0, 999_000), None, None),
        (2, None, datetime(2031, 1, 1, tzinfo=UTC), None),
        (3, None, None, time(8, 30)),
        (4, datetime(2031, 1, 1, 0, 0, 0, 123_000), None, None),
    ]


def test_jsonb_takes_subtrees_and_csv_text_but_no_nul(load, target):
    target.rows("create table t (id integer, doc jsonb)")
    load([{"id": 1, "doc": {"a": [1, None]}}, {"id": 2, "doc": "words"}, {"id": 3, "doc": {"a": "\0"}}], *MERGE)
    load('id,doc\n4,"{""b"": true}"\n5,{broken\n', *MERGE)
    assert target.rows("select * from t order by id") == [(1, {"a": [1, None]}), (2, "words"), (4, {"b": True})]
    assert misfits(target) == [3, 5]


def test_a_json_list_fills_an_array_column(load, target):
    target.rows("create table t (id integer, tags text[])")
    load([{"id": 1, "tags": ["a,b", 'q"', None, "NULL"]}])
    assert records(target) == [{"id": 1, "tags": ["a,b", 'q"', None, "NULL"]}]


@pytest.mark.parametrize(
    ("item_type", "fits", "stored", "altered"),
    [
        ("real", "0.25", "0.25", "0.1234567891"),
        ("double precision", "1e300", "1e+300", "0.12345678901234567890123"),
        ("numeric(5,2)", "1.5", "1.50", "1.255"),
        ("money", "1.25", "$1.25", "1.255"),
        ("integer", "7.0", "7", "7.5"),
        ("date", "2031-01-02", "2031-01-02", "2031-01-02 03:04:05"),
        ("timestamp", "2031-01-02T03:04:05", "2031-01-02 03:04:05", "2031-01-02 03:04:05+06"),
        ("time(1)", "08:30:00.5", "08:30:00.5", "08:30:00.55"),
        ("interval(0)", "PT1S", "00:00:01", "00:00:01.5"),
        ("varchar(3)", "a,}", "a,}", "abc "),
        ("name", "é" * 31, "é" * 31, "é" * 32),
        ("mood", "glad", "glad", "GLAD"),
        ("price", "1.25", "1.25", "1.255"),
    ],
)
def test_the_items_of_an_array_are_neither_rounded_nor_cut(load, target, item_type, fits, stored, altered):
    target.rows(
        "create type mood as enum ('sad', 'glad'); create domain price as numeric(5,2);"
        f"create table t (id integer, items {item_type}[])"
    )
    load([{"id": 0, "items": [fits, None]}, {"id": 1, "items": [fits, altered, altered]}])
    load(csv_text([("id", "items"), (2, f'{{ "{fits}" , NULL}}'), (3, f'{{"{altered}"}}'), (4, fits)]))
    found = target.rows("select id, items[1]::text, items[2], cardinality(items) from t order by id")
    assert (found, sorted(misfits(target))) == ([(0, stored, None, 2), (2, stored, None, 2)], [1, 3, 4])


def test_an_array_keeps_its_shape_and_its_bounds(load, target):
    target.rows("create table t (id integer, ns real[], words varchar(4)[])")
    load([{"id": 1, "ns": [[1, 2.5], [None, -3]], "words": []}])
    load(csv_text([("id", "ns", "words"), (2, "[0:1]={NaN, -Infinity}", r'{ a b ,\"\,,"NULL",""}')]))
    assert target.rows("select ns::text, words from t order by id") == [
        ("{{1,2.5},{NULL,-3}}", []),
        ("[0:1]={NaN,-Infinity}", ["a b", '",', "NULL", ""]),
    ]


def test_an_array_takes_typed_lists_and_truncates_on_request(load, target):
    target.rows("create table t (ns real[], stamps timestamp(0)[])")
    stamps = pa.array([[datetime(2031, 1, 2, 3, 4, 5, 900_000)]])
    load(
        pa.table({"ns": pa.array([[0.1]], pa.list_(pa.float32())), "stamps": stamps}),
        "--timestamp-precision",
        "truncate",
    )
    assert target.rows("select ns::text, stamps from t") == [("{0.1}", [datetime(2031, 1, 2, 3, 4, 5)])]


def test_a_domain_is_checked_through_other_domains_and_arrays(load, target):
    target.rows(
        "create domain price as numeric(5,2); create domain fee as price; create domain fees as fee[];"
        "create table t (id integer, one fee, many fees)"
    )
    load([{"id": 1, "one": 1.25, "many": [1, 2.5]}, {"id": 2, "one": 1.255}, {"id": 3, "many": [1.255]}])
    assert target.rows("select one::text, many::text from t") == [("1.25", "{1.00,2.50}")]
    assert misfits(target) == [2, 3]


@pytest.mark.parametrize(
    ("item_type", "items"), [("inet", ["10.0.0.1", None]), ("numeric", [1.5, 2]), ("json", [{"a": 1}])]
)
def test_a_json_list_fills_a_domain_over_any_array(load, target, item_type, items):
    target.rows(f"create domain several as {item_type}[]; create table t (items several)")
    load([{"items": items}])
    assert target.rows("select to_json(items) from t") == [(items,)]


@pytest.mark.parametrize("item_type", ["json", "jsonb"])
def test_each_member_of_a_list_keeps_its_kind_in_an_array_of_json(load, target, item_type):
    members = ["1", 1, "true", True, 'a "b" \\ c', "null", None, [1, "2"], [], {"k": ["]"]}]
    target.rows(f"create table t (items {item_type}[])")
    load([{"items": members}])
    assert json.dumps(target.rows("select to_json(items), cardinality(items) from t")) == json.dumps([(members, 10)])


def test_text_fills_uuid_time_interval_and_binary_columns(load, target):
    target.rows("create table t (id integer, token uuid, clock time, span interval, bytes bytea)")
    load(f"id,token,clock,span,bytes\n1,{UUID(int=255)},08:30,1 day 02:00:00,\\x00ff\n2,not-a-uuid,,,\n")
    assert target.rows("select * from t") == [(1, UUID(int=255), time(8, 30), timedelta(1, 7200), b"\0\xff")]
    assert misfits(target) == [2]


@pytest.mark.parametrize("copy_format", ["binary", "text"])
def test_server_settings_do_not_reach_the_values(lade, load, target, copy_format):
    server = target.connect()
    with server:
        connection = {"kind": "postgres", "host": server.info.host, "port": server.info.port, "user": "postgres"}
        connection |= {"database": server.info.dbname, "copyFormat": copy_format}
        for setting in (
            "timezone = 'Asia/Kathmandu'",
            "datestyle = 'SQL, DMY'",
            "intervalstyle = sql_standard",
            "client_encoding = latin1",
            "standard_conforming_strings = off",
            "default_transaction_isolation = serializable",
        ):
            server.execute(f"alter database {server.info.dbname} set {setting}")
        lade.write("connections.yaml", [{"warehouse": connection}])
        for _ in range(2):
            lade("load", load.write(every_type(), "back\\slash.parquet"), "@warehouse", "--table", "t", *MERGE)
        server.execute(f"alter database {server.info.dbname} reset all")
    check_every_value(target)
    assert target.rows("select distinct _ingest_source_file from t") == [("back\\slash.parquet",)]


def test_a_typed_date_outside_the_servers_range_is_quarantined(load, target):
    load(pa.table({"id": [1, 2], "day": pa.array([0, -(2**31) + 5], pa.int32()).cast(pa.date32())}))
    assert (target.rows("select id from t"), misfits(target)) == ([(1,)], [2])
