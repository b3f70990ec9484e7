"""Schedules, the queue, retries, restarts and followed streams."""

import hmac
import json
import signal
import threading
import time

from tests.harness.loader import wait_until
from tests.stores.mocks import mock_server


def statuses(server, name):
    return [run["status"] for run in server.runs(name)]


def test_a_schedule_starts_runs_that_never_overlap_and_can_be_paused(warehouse, server):
    warehouse.pipeline(server, "a")
    warehouse.pipeline(server, "clock", schedule="every 1s")
    # The load that makes the control tables holds up all others.
    wait_until(lambda: "loaded" in statuses(server, "clock"))
    with warehouse.holding("a"):
        file = server.get("/pipelines/a")
        server.call("PUT", "/pipelines/a", {"yaml": file["yaml"] + "schedule: every 1s\n"})
        warehouse.await_held_load()
        ticks = len(server.runs("clock"))
        wait_until(lambda: len(server.runs("clock")) >= ticks + 2)
        assert statuses(server, "a") == ["running"]
    wait_until(lambda: statuses(server, "a").count("loaded") >= 2)

    assert server.post("/pipelines/a/pause")["nextRunAt"] is None
    runs = [server.ended(run) for run in server.runs("a")]
    ticks = len(server.runs("clock"))
    wait_until(lambda: len(server.runs("clock")) >= ticks + 2)
    assert warehouse.target.count("a") == 3 * len(runs) == 3 * len(server.runs("a"))
    assert server.post("/pipelines/a/resume")["nextRunAt"]
    wait_until(lambda: len(server.runs("a")) > len(runs))


def test_the_next_times_are_in_the_schedules_zone(server):
    times = server.get("/schedule?schedule=0+9+*+*+*&timezone=Asia/Kathmandu")["times"]
    assert [time[10:] for time in times] == ["T03:15:00.000Z"] * 3
    assert "not a time zone" in server.refusal("GET", "/schedule?schedule=@daily&timezone=Mars")


def test_runs_wait_for_a_place_and_can_be_cancelled(warehouse, serve):
    server = serve("--concurrency", "1")
    for name in "ab":
        warehouse.pipeline(server, name)
    with warehouse.holding("a"):
        held, second, other = (server.post(f"/pipelines/{name}/runs") for name in "aab")
        warehouse.await_held_load()
        assert (statuses(server, "a"), statuses(server, "b")) == (["running", "queued"], ["queued"])
        server.refusal("DELETE", "/pipelines/a", status=409)
        for run in (second, held):
            server.post(f"/runs/{run['id']}/cancel")
            ended = server.ended(run)
            assert (ended["status"], ended["cancelled"]) == ("failed", True)
        assert server.ended(other)["status"] == "loaded"
    server.refusal("POST", f"/runs/{held['id']}/cancel", status=409)
    assert warehouse.target.count("a") == 0


def test_a_retry_has_the_same_id_and_serves_only_the_targets_that_are_behind(warehouse, serve):
    server = serve("--retry-delay", "200ms")
    warehouse.pipeline(server, "a")
    warehouse.target.rows("create schema s; create table s.b (id bigint constraint closed check (id < 0))")
    targets = [
        {"connection": "warehouse", "table": "a"},
        {"connection": "warehouse", "table": "s.b", "controlSchema": "s"},
    ]
    source = {"kind": "database", "connection": "warehouse", "query": "select 1::bigint as id"}
    server.write("a.yaml", {"source": source, "targets": targets, "mode": "append"})
    run = server.post("/pipelines/a/runs", retries=20)
    wait_until(lambda: "attempt 1 failed" in server.log_of(run))
    warehouse.target.rows("alter table s.b drop constraint closed")
    ended = server.ended(run)
    assert (ended["status"], ended["error"]) == ("loaded", None) and ended["attempts"] > 1
    assert (warehouse.target.count("a"), warehouse.target.count("s.b")) == (1, 1)


def test_retries_run_out_and_a_mistake_gets_none(serve):
    server = serve("--retry-delay", "0s", "--retries", "1")
    server.write("cut.json", '[{"id": 1}, {"id"')
    server.write("cut_off.yaml", {"schedule": "every 1s", "source": {"path": "cut.json"}, "datasetName": "t"})
    server.write("wrong.yaml", {"source": {"path": "cut.json"}, "target": {"connection": "nowhere"}})
    assert server.run("wrong", retries=5)["attempts"] == 1
    wait_until(lambda: server.runs("cut_off"))
    ended = server.ended(server.runs("cut_off")[0])
    assert (ended["status"], ended["attempts"], ended["trigger"]) == ("failed", 2, "schedule")


def test_a_run_that_was_cut_off_is_resumed_and_doubles_nothing(warehouse, server):
    warehouse.pipeline(server, "a")
    earlier = server.run("a")
    log = server.log_of(earlier)
    with warehouse.holding("a"):
        run = server.post("/pipelines/a/runs")
        for attempt, how in enumerate([signal.SIGKILL, signal.SIGTERM], start=1):
            wait_until(lambda attempt=attempt: server.log_of(run).splitlines().count(f"run {run['id']}") == attempt)
            warehouse.await_held_load()
            server.stop(how)
            server.start()
    ended = server.ended(run)
    assert (ended["status"], ended["attempts"], warehouse.target.count("a")) == ("loaded", 3, 6)
    assert (server.ended(earlier), server.log_of(earlier)) == (earlier, log)

    # As if the server had died between the target's commit and its own note of it.
    server.stop()
    server.in_history(f"update runs set status = 'running', finished_at = 0 where id = '{run['id']}'")
    server.start()
    assert (server.ended(run)["status"], warehouse.target.count("a")) == ("already_loaded", 6)


def test_times_missed_while_down_give_one_run_and_old_runs_are_forgotten(warehouse, server):
    warehouse.pipeline(server, "a", schedule="@yearly")
    old = server.run("a")
    wait_until(lambda: server.in_history("select * from appointments"))
    server.stop()
    server.in_history(f"update appointments set due = {int(time.time() - 5 * 366 * 86400) * 1000}")
    server.in_history("update runs set finished_at = 1")
    server.start()
    wait_until(lambda: [(run["trigger"], run["status"]) for run in server.runs("a")] == [("schedule", "loaded")])
    server.refusal("GET", f"/runs/{old['id']}", status=404)
    assert server.get("/pipelines/a")["nextRunAt"] > old["finishedAt"]


def test_trouble_is_told_to_a_webhook_signed_and_until_it_is_taken(lade, serve):
    is_open = threading.Event()
    taken = []

    def answer(request):
        if not is_open.is_set():
            return 500, ""
        taken.append(request)
        return 200, ""

    with mock_server(answer) as receiver:
        lade.env["LADE_CONNECTION_ALERTS"] = json.dumps({"kind": "webhook", "url": receiver.url, "secret": "hush-hush"})
        server = serve("--notify", "alerts")
        server.write("p.yaml", {"source": {"path": "in*.csv"}, "datasetName": "t", "schemaChanges": "approve"})
        server.write("wrong.yaml", {"source": {"path": "in*.csv"}, "target": {"connection": "nowhere"}})
        failed = server.run("wrong")
        wait_until(lambda: "will be sent again" in server.log_of(failed))
        server.stop()
        is_open.set()
        server.start()
        for number, content in enumerate(["id\n1\n", "id\nx\n", "id,more\n2,3\n", "id,more\n4,5\n"]):
            server.write(f"in{number}.csv", content)
            server.run("p")
        wait_until(lambda: not server.in_history("select * from notices"))

    assert sorted(json.loads(each.body)["event"] for each in taken) == [
        "run.awaiting_approval",
        "run.failed",
        "run.flagged",
    ]
    for request in taken:
        time_sent, delivery, signature = (
            request.headers[f"X-DataSquares-{name}"] for name in ("Timestamp", "Delivery-Id", "Signature")
        )
        signed = f"{time_sent}.{delivery}.".encode() + request.body
        assert signature == "sha256=" + hmac.digest(b"hush-hush", signed, "sha256").hex()
        assert delivery == json.loads(request.body)["run"]["id"]
    assert "no connection" in lade("serve", "--pipelines", "other", "--notify", "nowhere", exit=2).stderr


def test_a_second_server_and_a_taken_port_are_refused(lade, server):
    assert "another `lade serve`" in lade("serve", "--listen", "127.0.0.1:0", exit=1).stderr
    assert "cannot listen" in lade("serve", "--listen", server.address, "--pipelines", "other", exit=1).stderr
    assert "HOST:PORT" in lade("serve", "--listen", "8420", "--pipelines", "other", exit=2).stderr


def test_a_followed_pipeline_is_kept_alive(lade, source, warehouse, serve):
    def arrives(number):
        source.rows(f"insert into t values ({number})")
        wait_until(lambda: "t" in warehouse.target.tables() and warehouse.target.count("t") == number)

    source.rows("create table t (id integer primary key)")
    lade.env["LADE_CONNECTION_SHOP"] = source.address
    server = serve()
    stream = {"kind": "cdc", "connection": "shop"}
    server.write("p.yaml", {"schedule": "follow", "source": stream, "target": {"connection": "warehouse"}})
    arrives(1)
    warehouse.target.rows("alter table t add constraint closed check (id < 2)")
    source.rows("insert into t values (2)")
    wait_until(lambda: "failed" in statuses(server, "p"))
    warehouse.target.rows("alter table t drop constraint closed")
    arrives(3)
    assert server.run("p", fullRefresh=True)["rows"] == 3
    arrives(4)
    server.ended(server.post(f"/runs/{server.runs('p')[-1]['id']}/cancel"))
    assert server.get("/pipelines/p")["paused"]
    server.stop()
    lade("drop-slot", "pipelines/p.yaml")
