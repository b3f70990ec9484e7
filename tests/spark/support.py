import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.harness.cli import ROOT
from tests.harness.loader import Report

# For text files: scouting, a survey of the start, a survey of all, and then staging.
STAGING_ROUND = 4


def spread(lade, pipeline, **settings):
    """See twice.py."""
    command = [sys.executable, Path(__file__).with_name("twice.py"), pipeline, json.dumps(settings)]
    env = lade.env | {"PYTHONPATH": str(ROOT / "build/python")}
    done = subprocess.run(command, cwd=lade.folder, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return Report(json.loads(done.stdout))


def orders(numbers, **extra):
    """Keys repeat from 25 on."""
    return [
        {"id": n % 25, "qty": n, "note": f'{n}: "é"\n', "items": [{"sku": n + i} for i in range(n % 3)], **extra}
        for n in numbers
    ]


def family(target, table):
    """All of a table of `orders` and its children that two loads of the same files must agree on."""
    columns = [*target.data_columns(table), "_ingest_source_file", "_ingest_row_number"]
    parent = f"left join {table} t on c._ingest_root_id = t._ingest_id"
    children = f"select qty, sku, _ingest_list_idx from {table}__items c {parent}"
    return {
        "types": target.columns(table),
        "rows": Counter(map(tuple, target.rows(f"select {', '.join(columns)} from {table}"))),
        "children": Counter(map(tuple, target.rows(children))),
    }


def working_tables(target):
    return {name for name in target.tables() if name.lower().startswith("_stg_")}
