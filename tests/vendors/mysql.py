import shutil
import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pymysql
import pytest

from tests.faults.links import MySqlLink
from tests.faults.proxy import Proxy
from tests.faults.rigs import ServerRig
from tests.harness.mysql_server import CRASHES, FAST_AND_UNSAFE, mysql_server
from tests.harness.stored_values import StoringTarget
from tests.harness.targets import with_database
from tests.harness.traits import Traits, users_server
from tests.harness.translation import translate

SHARE = 6
TRAITS = Traits(
    type_names={"int": "integer", "datetime": "timestamp", "longblob": "binary"}
    | dict.fromkeys(("char", "varchar", "longtext"), "text"),
    decimal_digits=65,
    name_bytes=64,
    columns=1017,
    nanoseconds=False,
    nul_in_text=True,
    stored_as={"boolean": "tinyint", "timestamptz": "timestamp", "interval": "text", "uuid": "text", "json": "text"},
    non_finite=False,
    refuses_unstorable_dates=True,
    plain_names=True,
    transactional_ddl=False,
    control_tables_first=True,
    bulk_rows=40_000,
)

COLUMN_TYPES = (("text", "varchar(255)"), ("timestamp", "datetime(6)"), ("blob", "longblob"), ("real", "float"))
# MySQL's schemas are databases, so the ones that the suites name belong to the whole server.
SCHEMAS = {"a", "b", "lade", "s", "sales", "select", "shop"}


class MySqlTarget(StoringTarget):
    kind = "mysql"
    missing_table = pymysql.ProgrammingError

    def __init__(self, url):
        self.address = url
        self.default_schema = urlsplit(url).path[1:]

    def open(self):
        url = urlsplit(self.address)
        options = parse_qs(url.query)
        return pymysql.connect(
            host=url.hostname,
            port=url.port or 3306,
            user=unquote(url.username),
            password=unquote(url.password or ""),
            database=self.default_schema or None,
            autocommit=True,
            init_command="set time_zone = '+00:00'",
            ssl_ca=options.get("sslrootcert", [None])[0],
            ssl_disabled=url.hostname == "127.0.0.1" and "sslrootcert" not in options,
            max_allowed_packet=2**30,
        )

    def run(self, native, sql):
        with native.cursor() as cursor:
            try:
                cursor.execute(sql)
            except pymysql.IntegrityError as error:
                raise AssertionError(f"a constraint is violated: {error}") from error
            return [column[0] for column in cursor.description or []], cursor.fetchall()

    def translate(self, sql):
        return translate(sql, "mysql", COLUMN_TYPES, "auto_increment")

    def databases(self):
        return {name for (name,) in self.native("show databases")}


class MySqlRig(ServerRig):
    @property
    def crash_server(self):
        return CRASHES.get(urlsplit(self._target.address).port)

    def _copy(self, source, destination):
        server = MySqlTarget(with_database(self._target.address, ""))
        statements = [f"drop database if exists {destination}", f"create database {destination}"]
        for table in server.tables(source):
            statements += [
                f"create table {destination}.{table} like {source}.{table}",
                f"insert into {destination}.{table} select * from {source}.{table}",
            ]
        server.native(*statements)

    def close(self):
        self._target.native(f"drop database if exists {self._database}_saved")


@pytest.fixture(scope="session")
def mysql_url():
    if url := users_server("mysql"):
        taken = SCHEMAS & MySqlTarget(url).databases()
        assert not taken, f"the suites create and drop the databases {sorted(taken)}, which this server already has"
        yield url
        return
    memory = Path("/dev/shm")
    with mysql_server(FAST_AND_UNSAFE, memory if memory.is_dir() and free_bytes(memory) > 2**32 else None) as url:
        yield url


def free_bytes(folder):
    return shutil.disk_usage(folder).free


@pytest.fixture
def mysql(mysql_url):
    """An empty database."""
    server, name = MySqlTarget(with_database(mysql_url, "")), f"test_{uuid.uuid4().hex}"
    server.native(f"create database {name}")
    yield MySqlTarget(with_database(mysql_url, name))
    server.native(*(f"drop database `{made}`" for made in server.databases() & (SCHEMAS | {name})))


@pytest.fixture
def mysql_target(mysql):
    return mysql


@pytest.fixture
def mysql_proxy(mysql):
    with closing(Proxy(mysql.address, MySqlLink)) as proxy:
        yield proxy


@pytest.fixture
def mysql_rig(lade, mysql, mysql_proxy):
    with closing(MySqlRig(lade, mysql, mysql_proxy)) as rig:
        yield rig
