"""Reads the options of a writer, which Spark gives as text under names in lower case."""

import difflib
import json
from collections.abc import Mapping

from lade import _engine
from lade._errors import UsageError, make
from lade._settings import Form, Setting, TableOptions, WritingOptions, call, load_sections

OF_CALL = ("target", "run_id", "strict", "env", "lock_timeout", "control_schema", "staging")
OF_TABLE = ("table", "mode", "key")
OF_SOURCES = {"from_table", "lookback", "delete_missing"}
NAMES = {
    name.replace("_", ""): name
    for name in (*OF_CALL, *OF_TABLE, *TableOptions.__annotations__, *WritingOptions.__annotations__)
    if name not in OF_SOURCES
} | {"path": "target"}
SPARKS_OWN = {"checkpointlocation", "queryname"}
LISTS = {"key", "include", "exclude", "partition_by"}
OBJECTS = {"columns", "rename", "xlsx"}
SWITCHES = {"strict", "lineage", "create_table", "header"}


def parse_options(options: Mapping[str, str], overwrite: bool) -> dict[str, object]:
    """By the names of `lade.load`'s arguments."""
    parsed: dict[str, object] = {}
    for given, text in options.items():
        plain = given.lower().replace("_", "")
        if plain in SPARKS_OWN:
            continue
        if plain not in NAMES:
            near = difflib.get_close_matches(plain, NAMES, 1)
            raise make(UsageError, f"option {given}", "there is none", f"did you mean {near[0]}?" if near else None)
        if _engine.holds_credentials(text):
            fix = 'give it an id, as in lade.spark.register(spark, {"warehouse": url}), and write "@warehouse" here'
            raise make(UsageError, f"option {given}", "it holds a secret, and Spark may show options in its plans", fix)
        parsed[NAMES[plain]] = _value_of(NAMES[plain], text)
    if "target" not in parsed:
        raise make(UsageError, "option target", "it is missing", "give a database's URL, @id, or a folder")
    if overwrite and parsed.setdefault("mode", "replace") != "replace":
        raise make(UsageError, "option mode", "the write is an overwrite, which replaces", 'use .mode("append")')
    return parsed


def _value_of(name: str, text: str) -> object:
    if name in OBJECTS or (name in LISTS and text.startswith("[")):
        try:
            return json.loads(text)
        except ValueError:
            raise make(UsageError, f"option {name}", "it is not JSON", "give it through json.dumps") from None
    if name in LISTS:
        return [item.strip() for item in text.split(",")]
    if name in SWITCHES:
        return Setting(name, f"option {name}", Form.SCALAR, text.lower().encode())
    return text


def settings_of(options: Mapping[str, object], load_id: str, run_id: str | None) -> Setting:
    own = {name: options.get(name) for name in OF_CALL} | {"run_id": run_id}
    rest = {name: value for name, value in options.items() if name not in (*OF_CALL, *OF_TABLE)}
    sections = load_sections("-", {name: options.get(name) for name in OF_TABLE}, rest)
    return call(cluster={"load_id": load_id, "staging": own.pop("staging")}, is_given=True, **own, **sections)
