"""The commands, programs, settings and links on the manual's pages."""

import gzip
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.harness.cli import ROOT
from tests.mapping.test_docs import SCHEMA, yaml_blocks
from tests.replication.conftest import logical_url, source  # noqa: F401
from tests.stores.mocks import mock_server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These never end, and have suites of their own.
ENDLESS = {"serve", "--follow"}


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands_of(page):
    lines = [line for block in blocks_of(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"(\./)?lade ", line)]
    return [command for command in commands if not ENDLESS & set(command)]


def pages_with(find):
    return pytest.mark.parametrize("page", list(filter(find, PAGES)), ids=lambda page: page.name)


@pytest.fixture
def world(lade, source, postgres):  # noqa: F811
    """The files, connections and tables that the pages speak of."""
    shutil.copytree(ROOT / "examples", lade.folder / "examples")
    for name in ("orders", "day", "contacts"):
        shutil.copy(ROOT / "examples/orders.csv", lade.folder / f"{name}.csv")
    lade.write("exports/1.jsonl.gz", gzip.compress(b'{"id": 1}\n'))
    lade.write("lake.json", '{"kind": "s3", "bucket": "lake"}')
    source.rows("create table orders (id int primary key, total int, updated_at timestamp)")
    source.rows("insert into orders values (1, 2000, '2031-01-15')")
    capture = {"source": {"kind": "cdc", "connection": "shop"}, "target": {"connection": "warehouse"}}
    lade.write("shop.yaml", json.dumps(capture))
    lade.write(
        "contacts.yaml",
        json.dumps({"source": {"path": "contacts.csv"}, "target": {"kind": "api", "connection": "crm"}}),
    )
    with mock_server(lambda _: (200, "")) as crm:
        connections = {
            "shop": source.address,
            "warehouse": postgres.address,
            "crm": {"kind": "webhook", "url": crm.url},
        }
        lade.write("connections.yaml", json.dumps(connections))
        yield


@pages_with(commands_of)
def test_the_commands_run_in_order(page, lade, world, postgres):
    if page.name == "tables.md":
        for rows in ("1", "many"):
            lade("load", lade.write("orders.csv", f"qty\n{rows}\n"))
    for command in commands_of(page):
        typed = postgres.address.encode()
        if "<" in command:
            *command, _, file = command
            typed = (lade.folder / file).read_bytes()
        lade(*(postgres.address if word.startswith("postgres://") else word for word in command), stdin=typed)


def test_the_program_for_users_of_dlt_runs(lade):
    [program] = blocks_of(ROOT / "docs/switching.md", "python")
    env = lade.env | {"PYTHONPATH": str(ROOT / "build/python")}
    assert "assert " in program
    subprocess.run([sys.executable, "-c", program], cwd=lade.folder, env=env, check=True)


def pipelines_of(page):
    return [block for block in yaml_blocks(page.read_text()) if block.keys() & {"source", "target", "targets"}]


@pages_with(pipelines_of)
def test_the_pipelines_have_only_known_keys(page):
    for block in pipelines_of(page):
        has_target = block.keys() & {"target", "targets", "datasetName"}
        SCHEMA.validate({"source": {"path": "t.csv"}} | ({} if has_target else {"datasetName": "t"}) | block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], path
