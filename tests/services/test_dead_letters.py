import json

import pytest

from tests.services.support import in_turn

LINES = ['{"id":1,"price":19.90}', '{"id":2,"tags":["é"]}', '{"id":3,"price":12345678901234567890.1}']
PLACES = {
    "default": None,
    "duckdb": {"kind": "database", "path": "dead.duckdb", "table": "ops.dead"},
    "parquet folder": {"kind": "file", "path": "dead/"},
    "csv folder": {"kind": "file", "path": "dead/", "format": "csv"},
    "one file": {"kind": "file", "path": "dead.jsonl"},
}


@pytest.fixture
def receiver(pipeline, serve):
    """Refuses the batches that hold an id in `refused`."""

    def answer(request):
        return (400, "bad row") if server.refused & {row["id"] for row in json.loads(request.body)} else (200, "")

    server = serve(answer)
    server.refused = {1, 3}
    pipeline.connect("hook", kind="webhook", url=server.url)
    pipeline.lade.write("rows/1.jsonl", "\n".join(LINES) + "\n")
    define(pipeline, None)
    return server


def define(pipeline, place):
    target = {"kind": "api", "connection": "hook", "batchSize": 2}
    pipeline.define({"path": "rows"}, target | ({"deadletter": place} if place else {}))


def listed(pipeline):
    return pipeline.lade.json("deadletter", "list", "p.json")["records"]


def replay(pipeline):
    return pipeline.lade.json("deadletter", "replay", "p.json")["status"]


def deliveries(requests):
    names = ("X-DataSquares-Delivery-Id", "X-DataSquares-Batch")
    return [(request.body, *map(request.headers.get, names)) for request in requests]


def check_list_and_replay(pipeline, receiver):
    assert listed(pipeline) == []
    assert pipeline.run()["status"] == "flagged"
    pipeline.lade.write("rows/2.jsonl", [{"id": 4}])
    assert pipeline.run()["status"] == "loaded"
    letters = listed(pipeline)
    assert [(letter["row"]["id"], letter["batch"]) for letter in letters] == [(1, 0), (2, 0), (3, 1)]
    assert {letter["error"] for letter in letters} == {"HTTP 400: bad row"}

    receiver.refused = {3}
    assert replay(pipeline) == "flagged"
    assert [letter["row"]["id"] for letter in listed(pipeline)] == [3]
    receiver.refused = set()
    assert [replay(pipeline), listed(pipeline), replay(pipeline)] == ["loaded", [], "loaded"]
    first, second = deliveries(receiver.requests[:2])
    assert deliveries(receiver.requests[3:]) == [first, second, second]


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_letters_are_listed_and_replayed_byte_for_byte(pipeline, receiver, place):
    define(pipeline, place)
    check_list_and_replay(pipeline, receiver)


def test_letters_in_postgres(pipeline, receiver, postgres):
    pipeline.lade.env["LADE_CONNECTION_PG"] = postgres.url
    define(pipeline, {"kind": "database", "connection": "pg"})
    check_list_and_replay(pipeline, receiver)


@pytest.mark.thorough
def test_letters_and_positions_in_a_clickhouse_dataset_store(pipeline, receiver, clickhouse_target):
    pipeline.lade.env["LADE_DATASETS"] = clickhouse_target.address
    check_list_and_replay(pipeline, receiver)


def test_the_table_is_there_on_a_clean_day_and_has_the_rows_columns(pipeline, receiver):
    receiver.refused = set()
    pipeline.run()
    select = "select id, _ds_error, _ds_batch from p__deadletter"
    assert pipeline.query(select) == []
    receiver.refused = {7}
    pipeline.lade.write("rows/2.jsonl", [{"id": 7}])
    done = pipeline.lade("run", "p.json")
    assert "1 dead-lettered" in done.stdout and "deadletter replay" in done.stderr
    assert pipeline.query(select) == [(7, "HTTP 400: bad row", 0)]
    assert '{"id":7}\n1 dead letter' in pipeline.lade("deadletter", "list", "p.json").stdout


@pytest.mark.parametrize(("place", "kept"), [(None, [2, 3]), ({"datasetName": "p__deadletter"}, [1, 2, 3])])
def test_only_the_default_place_forgets_after_30_days(pipeline, receiver, place, kept):
    define(pipeline, place)
    pipeline.run()
    pipeline.query("update p__deadletter set _ds_failed_at = now() - interval (33 - 2 * id) day")
    pipeline.run()
    assert pipeline.column("select id from p__deadletter order by 1") == kept


def test_a_row_that_does_not_fit_the_table_is_kept_all_the_same(pipeline, receiver):
    pipeline.run()
    receiver.refused = {"x"}
    pipeline.lade.write("rows/2.jsonl", [{"id": "x"}])
    assert "only as _ds_row" in " ".join(pipeline.run()["warnings"])
    assert [letter["row"]["id"] for letter in listed(pipeline)] == [1, 2, 3, "x"]


def test_the_position_stays_if_the_letters_cannot_be_kept(pipeline, receiver):
    define(pipeline, {"kind": "database", "path": "dead.duckdb", "createTable": False})
    assert "createTable" in pipeline.fails()
    define(pipeline, None)
    pipeline.run()
    assert len(listed(pipeline)) == 3


def test_letters_that_go_on_to_an_api_lose_their_annotations(pipeline, receiver, serve):
    other = serve(in_turn())
    pipeline.connect("other", kind="webhook", url=other.url)
    pipeline.lade.write("rows/1.jsonl", [{"id": 1, "name": "a"}])
    pipeline.run()
    source = {"kind": "database", "path": "lade.duckdb"}
    pipeline.define(source, {"kind": "api", "connection": "other"}, tables=[{"match": "p__deadletter"}], name="q")
    pipeline.run()
    define(pipeline, {"kind": "api", "connection": "other"})
    pipeline.run("--full-refresh")
    assert [request.body for request in other.requests] == [receiver.requests[0].body] * 2


def test_each_letter_goes_back_to_its_own_target(pipeline, receiver, serve):
    other = serve(in_turn((400, "")))
    pipeline.connect("other", kind="webhook", url=other.url)
    targets = [{"kind": "api", "connection": name} for name in ("hook", "other")]
    pipeline.define({"path": "rows"}, targets=targets).run()
    pipeline.define({"path": "rows"}, targets[1])
    assert "for @hook stay" in pipeline.lade("deadletter", "replay", "p.json").stderr
    assert (len(receiver.requests), len(other.requests)) == (1, 2)
    assert {letter["target"] for letter in listed(pipeline)} == {"@hook"}


def test_a_pipeline_without_an_api_has_none(pipeline):
    pipeline.define({"path": "rows"})
    for command in ("list", "replay"):
        assert "no API target" in pipeline.lade.json("deadletter", command, "p.json", exit=2)["error"]["message"]
