"""The manual's examples. The tables of docs/expressions.md are run by tests/unit/expression_test.cc."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml

from tests.harness.cli import ROOT
from tests.harness.targets import DuckDbTarget
from tests.mapping.test_calculated import WORKED_EXAMPLES

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "schema/pipeline.schema.json").read_text()))
MAPPING = (ROOT / "docs/mapping.md").read_text()
SECTIONS = {section.partition("\n")[0]: section for section in MAPPING.split("\n## ") if "```yaml" in section}


def yaml_blocks(text):
    return [yaml.safe_load(block) for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)]


def cells(table):
    return [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| ")]


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
def test_a_mapping_example_gives_the_tables_shown(shop, section):
    for table, content in re.findall(r"```csv (\w+)\n(.*?)```", MAPPING, re.DOTALL):
        shop.add(content, table)
    [example] = yaml_blocks(section)
    SCHEMA.validate(json.loads((shop.define(**example).lade.folder / "shop.json").read_text()))
    assert shop.run().warnings == ""
    shown = dict(re.findall(r"The table `(\w+)`:\n\n((?:\|.*\n)+)", section))
    assert shop.tables() == set(shown)
    for table, text in shown.items():
        names, *rows = cells(text)
        assert shop.target.data_columns(table) == names
        assert sorted([str(value) for value in record.values()] for record in shop.records(table)) == rows


def test_the_expressions_page_opens_with_the_worked_examples():
    assert yaml_blocks((ROOT / "docs/expressions.md").read_text()) == [{"calculated": WORKED_EXAMPLES}]


def test_the_types_page_infers_what_it_says(shop):
    shown = re.findall(r"\| Values \| Type \|.*\n((?:\|.*\n)+)", (ROOT / "docs/types.md").read_text())
    examples = {f"t{n}": row for n, row in enumerate(cells("".join(shown)))}
    for table, (values, *_) in examples.items():
        shop.add("v;w\n" + "".join(f"{value};x\n" for value in re.findall("`(.*?)`", values)), table)
    plan = shop.define().plan()
    assert len(examples) > 15
    assert [f"`{plan.tables[table]['columns'][0]['type']}`" for table in examples] == [r[1] for r in examples.values()]


def test_the_pipelines_page_opens_with_one_that_runs(lade, postgres):
    pipeline, _ = yaml_blocks((ROOT / "docs/pipelines.md").read_text())
    SCHEMA.validate(pipeline)
    lade.write("exports/orders_1.csv", "id,password\n1,x\n")
    lade.write("exports/events/1.jsonl", [{"id": 2}])
    lade("run", lade.write("p.json", json.dumps(pipeline)), env={"LADE_CONNECTION_WAREHOUSE": postgres.address})
    assert postgres.rows("select o.id, e.id from raw.orders o, raw.events e") == [(1, 2)]


def test_the_example_pipeline_runs_as_it_is(lade):
    shutil.copytree(ROOT / "examples", lade.folder / "examples")
    SCHEMA.validate(yaml.safe_load((ROOT / "examples/pipeline.yaml").read_text()))
    assert lade.json("run", "examples/pipeline.yaml")["warnings"] == []
    datasets = DuckDbTarget(lade.folder / "lade.duckdb")
    assert datasets.rows("select count(*), max(amount)::text, min(country) from sales") == [(14, "297.97", "DE")]


@pytest.mark.parametrize(
    "change",
    [{"tabels": []}, {"tables": [{"match": "t", "mode": "marge"}]}, {"target": {"path": "a.duckdb"}}, {"source": {}}],
    ids=["unknown key", "unknown value", "two targets", "no path"],
)
def test_the_schema_and_the_parser_refuse_the_same_mistake(lade, change):
    pipeline = {"source": {"path": "t.csv"}, "datasetName": "t"}
    SCHEMA.validate(pipeline)
    assert not SCHEMA.is_valid(pipeline | change)
    assert "p.json" in lade("plan", lade.write("p.json", json.dumps(pipeline | change)), exit=2).stderr
