"""Each kind of target as a campaign needs it: how to load into it, how to make that go wrong, and how to read it."""

import copy
import json
import shutil
from collections import Counter
from urllib.parse import urlsplit

import pyarrow.parquet as pq
from deltalake import DeltaTable

from tests.faults.rigs import DuckDbRig
from tests.faults.web_rig import ServiceRig
from tests.files.support import listed
from tests.harness.loader import Loader
from tests.harness.targets import DuckDbTarget
from tests.soak.model import Contents, canonical
from tests.vendors import traits_of

FAULTS = ("kill", "outage")


class Subject:
    """`rig.attempt` runs a command with a fault. `rival` runs one that meets none on its way."""

    tables = {"t": ("append", "replace")}  # What `lade load` may do to each.
    is_atomic = True  # Else each part of its contents is.
    shows_part = False  # A load may be there in part, until it is repeated.
    nested = grows = widens = keeps_quarantine = False
    rival = None

    def arguments(self, table, is_rival=False):
        """For `lade load`, after the source."""
        raise NotImplementedError

    def block(self, table):
        """For a pipeline."""
        raise NotImplementedError

    def read(self, table):
        raise NotImplementedError

    def check_at_rest(self, table):
        pass


def another(lade):
    rival = copy.copy(lade)
    rival.env = dict(lade.env)
    return rival


class Database(Subject):
    nested = grows = keeps_quarantine = True

    def __init__(self, lade, target, rig):
        self.lade, self.rig, self._target, traits = lade, rig, target, traits_of(target)
        self.is_atomic, self.widens = traits.atomic_across_tables, traits.changes_types and not traits.fixed_schema
        self.faults = (*FAULTS, "restart") if getattr(rig, "crash_server", None) else FAULTS
        modes = ("append", "replace", "merge")[: 1 + traits.merges + (traits.merges and traits.merges_any_table)]
        self.tables = {"t": modes} | ({"m": ("merge",)} if traits.merges else {})
        self.rival = Loader(another(lade), target).lade

    def arguments(self, table, is_rival=False):
        return [(self._target if is_rival else self.rig.load.target).address, "--table", table]

    def block(self, table):
        place = "path" if self._target.kind == "duckdb" else "connection"
        self.lade.env["LADE_CONNECTION_SOAK"] = address = self.rig.load.target.address
        return {"kind": "database", "table": table, place: "soak" if "://" in address else address}

    def read(self, table):
        reader = self.rig.reader()
        tables = reader.tables()
        with reader.connect() as connection:

            def select(columns, name):
                if name not in tables:
                    return []
                cursor = connection.execute(f"select {columns} from {name}")
                return [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor.fetchall()]

            quarantined = select("cast(raw as text) as raw", f"{table}__quarantine")
            return Contents(
                Counter(map(canonical, select("*", table))),
                Counter(map(canonical, select("*", f"{table}__items"))),
                Counter(json.loads(*record.values())["serial"] for record in quarantined),
            )

    def check_at_rest(self, table):
        reader = self.rig.reader()
        links = f"select sku, serial from {table}__items c left join {table} t on c._ingest_root_id = t._ingest_id"
        assert [(sku, serial) for sku, serial in reader.rows(links) if sku // 10 != serial] == []


def rows_of(table):
    return Counter(map(canonical, table.to_pylist()))


class Folder(Subject):
    grows = True
    faults = FAULTS

    def __init__(self, lade, shim):
        self.lade, self.rival, self._out = lade, another(lade), lade.folder / "out"
        self.rig = DuckDbRig(lade, DuckDbTarget(self._out), shim)

    def arguments(self, table, is_rival=False):
        return [f"{self._out}/{table}/", "--table", table]

    def block(self, table):
        return {"kind": "file", "path": f"{self._out}/{table}/"}

    def _folder(self, table):
        return self._out / table

    def read(self, table):
        folder = self._folder(table)
        return Contents(sum((rows_of(pq.read_table(folder / key)) for key in listed(folder)), Counter()))

    def check_at_rest(self, table):
        """A reader that globs sees what the manifest names."""
        folder = self._folder(table)
        assert sorted(part.name for part in folder.glob("*.parquet")) == listed(folder)


class Bucket(Folder):
    faults = (*FAULTS, "error")
    format = "parquet"

    def __init__(self, lade, store, front):
        self.lade, self.rival, self._store = lade, another(lade), store
        self.rig = ServiceRig(lade, front, lambda request: request.forward(store.settings["endpoint"]))
        self.rival.env["LADE_CONNECTION_STORE"] = json.dumps(store.connection())
        endpoint = front.url + urlsplit(store.settings["endpoint"]).path
        lade.env["LADE_CONNECTION_STORE"] = json.dumps(store.connection(endpoint=endpoint, retries=0))

    def arguments(self, table, is_rival=False):
        return [f"@store/{table}/", "--table", table, "--format", self.format]

    def block(self, table):
        return {"kind": "file", "connection": "store", "path": f"{table}/", "format": self.format}

    def _folder(self, table):
        shutil.rmtree(self.lade.folder / "copy", ignore_errors=True)
        return self._store.download(f"{table}/", self.lade.folder / "copy")


class DeltaInBucket(Bucket):
    tables = {"t": ("append", "replace", "merge")}
    format = "delta"

    def read(self, table):
        folder = self._folder(table)
        if not list(folder.glob("_delta_log/*.json")):
            return Contents()
        return Contents(rows_of(DeltaTable(folder).to_pyarrow_dataset().to_table(use_threads=False)))

    def check_at_rest(self, table):
        pass


class Sheet(Subject):
    tables = {}
    faults = (*FAULTS, "error")

    def __init__(self, lade, book):
        self.lade, self._book = lade, book
        self.rig = ServiceRig(lade, book.server, book.answer)

    def block(self, table):
        return {"kind": "sheets", "connection": "book", "tab": table}

    def read(self, table):
        header, *rows = (self._book[table].grid() if table in self._book.titles() else []) or [[]]
        return Contents(Counter(canonical(dict(zip(header, row, strict=True))) for row in rows))


class Webhook(Subject):
    """Its receiver takes each delivery id once."""

    tables = {}
    grows = shows_part = True
    faults = ("kill",)  # Any other failure makes dead letters.

    def __init__(self, lade, server):
        self.lade, self._deliveries = lade, {}
        self.rig = ServiceRig(lade, server, self._receive)
        lade.env["LADE_CONNECTION_HOOK"] = json.dumps({"kind": "webhook", "url": server.url})

    def _receive(self, request):
        self._deliveries.setdefault(request.headers["X-DataSquares-Delivery-Id"], json.loads(request.body))
        return 200, ""

    def block(self, table):
        return {"kind": "api", "connection": "hook", "batchSize": 4}

    def read(self, table):
        return Contents(Counter(canonical(row) for batch in self._deliveries.values() for row in batch))
