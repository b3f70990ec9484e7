"""Reaching SQL Server: passwords, certificates and editions, against the stand-in."""

import json
from contextlib import closing

import pytest

from tests.harness.sqlserver import ServerError
from tests.harness.sqlserver.database import Database
from tests.harness.sqlserver.server import PASSWORD, USER, StandIn
from tests.harness.tls_server import self_signed
from tests.vendors.sqlserver import url_of


@pytest.fixture
def server(lade):
    """It takes only TLS, under the certificate server.crt in Lade's folder."""
    self_signed(lade.folder)
    with closing(StandIn(lade.folder)) as server:
        yield server


def load(lade, url, **options):
    return lade("load", lade.write("t.csv", "id\n1\n"), url, **options)


@pytest.mark.parametrize(
    "options", ["&sslrootcert=server.crt", "&sslmode=require", ""], ids=["checked", "required", "loopback"]
)
def test_a_load_over_tls(lade, server, options):
    load(lade, url_of(server) + options)
    assert lade.json("sql", "select id from t", "--on", url_of(server) + options) == [{"id": 1}]
    assert server.encrypted_logins == 2


def test_an_untrusted_certificate_or_one_for_another_host_is_refused(lade, server):
    lade.env["LSAN_OPTIONS"] = "detect_leaks=0"  # FreeTDS leaks as it refuses, with no frame of its own to name.
    # 127.1 is this machine too, but not by the name in the certificate.
    for url in (url_of(server) + "&sslmode=verify-full", url_of(server, host="127.1") + "&sslrootcert=server.crt"):
        assert "sslrootcert" in load(lade, url, exit=1).stderr
    assert server.encrypted_logins == 0


def test_a_server_without_tls_is_refused_unless_it_is_waived(lade, stand_in):
    load(lade, stand_in.address + "&sslmode=require", exit=1)
    load(lade, stand_in.address + "&sslmode=disable")
    assert stand_in.count("t") == 1


def test_a_wrong_password_is_not_printed(lade, server):
    failed = load(lade, url_of(server).replace("St4nd", "Wr0ng"), exit=1)
    assert "Login failed" in failed.stderr
    assert "Wr0ng" not in failed.stderr + failed.stdout


def test_a_connection_object_and_a_database_that_is_waking_up(lade, server):
    server.login_failures.append(ServerError(40613, "Database is not currently available."))
    settings = {"kind": "sqlserver", "host": "127.0.0.1", "port": server.port, "user": USER, "driver": "freetds"}
    done = load(lade, "@shop", env={"LADE_CONNECTION_SHOP": json.dumps(settings | {"password": PASSWORD})})
    assert "not available yet" in done.stderr


def test_entra_id_needs_microsofts_driver(lade, server):
    assert "msodbcsql18" in load(lade, url_of(server) + "&authentication=ActiveDirectoryPassword", exit=2).stderr


def test_a_serverless_pool_is_refused_before_anything_is_written(lade, server):
    server.databases["pool"] = Database(11)
    assert "Synapse" in load(lade, url_of(server, "pool"), exit=1).stderr
    assert server.databases["pool"].catalog.tables == {}
