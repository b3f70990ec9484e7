import gzip
import io
import json
import math
import os
import subprocess
import uuid
import zlib
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from tests.files.support import names, numbered, query

TEXTS = [None, "", " a ", 'say "hi"', "a,b", "a;b", "two\nlines", "cr\rlf\r\n", "\\.", "=1+1", "倉庫😀", "\x00\x1f\\"]
TYPED = pa.table(
    {
        "flag": [True, False, None],
        "small": pa.array([-32768, 32767, None], pa.int16()),
        "big": [-(2**63), 2**63 - 1, None],
        "single": pa.array([0.1, 3.0, None], pa.float32()),
        "real": [0.1 + 0.2, 1e300, None],
        "price": pa.array([Decimal("0.10"), Decimal("-12.34"), None], pa.decimal128(9, 2)),
        "exact": pa.array([Decimal("1234567890123456789012345678.0123456789"), 0, None], pa.decimal128(38, 10)),
        "blob": [b"\x00\xff", b"", None],
        "day": [date(1, 1, 1), date(9999, 12, 31), None],
        "clock": [time(23, 59, 59, 999999), time(0), None],
        "local": [datetime(2031, 1, 15, 8, 30, 0, 1), datetime(1969, 12, 31), None],
        "instant": pa.array([datetime(2031, 1, 15, 8, 30, tzinfo=UTC), None, None], pa.timestamp("us", "UTC")),
        "key": pa.array([uuid.UUID(int=7).bytes, None, None], pa.uuid()),
    }
)
NESTED = pa.table(
    {
        "id": [1, 2, 3],
        "box": [{"size": 4, "secret": "s3", "tags": ["a", None]}, None, {"size": None, "secret": "s4", "tags": []}],
        "prices": pa.array([[Decimal("1.50")], [], None], pa.list_(pa.decimal128(5, 2))),
        "stock": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int32())),
    }
)
MANY = numbered(range(120_000), " and some filler to make many blocks")


def test_parquet_keeps_every_type_and_value(export):
    nanos = pa.array([1, 2, None], pa.timestamp("ns", "UTC"))
    source = TYPED.append_column("nanos", nanos).append_column("doc", pa.array(['{"a":1}', "2", None], pa.json_()))
    assert export(source, "out.parquet").warnings == ""
    assert pq.read_table(export.root / "out.parquet", page_checksum_verification=True).equals(source)
    assert query(f"select exact, key, typeof(doc) from '{export.root}/out.parquet' limit 1") == [
        (Decimal("1234567890123456789012345678.0123456789"), uuid.UUID(int=7), "JSON")
    ]


def test_parquet_takes_as_text_what_readers_would_round(export):
    wide = Decimal("100000000000000000000000000000.000000000007")
    source = pa.table({"wide": pa.array([wide], pa.decimal256(50, 12)), "wait": [-timedelta(microseconds=1)]})
    assert "kept as text" in export(source, "out.parquet").warnings
    assert pq.read_table(export.root / "out.parquet").to_pylist() == [{"wide": str(wide), "wait": "PT-0.000001S"}]


@pytest.mark.parametrize("codec", ["none", "gzip", "zstd", "snappy", None])
def test_parquet_is_compressed_as_asked(export, codec):
    export(numbered(range(9)), "out.parquet", *(["--compression", codec] if codec else []))
    found = query(f"select distinct compression from parquet_metadata('{export.root}/out.parquet')")
    assert found == [({"none": "UNCOMPRESSED", None: "SNAPPY"}.get(codec) or codec.upper(),)]


def test_typed_objects_and_lists_stay_typed_in_parquet(export):
    export(NESTED, "out.parquet")
    assert pq.read_table(export.root / "out.parquet").equals(pq.read_table(export.root / "t.parquet"))


def test_nested_values_follow_their_rows_through_a_filter_and_partitions(export):
    target = {"path": "out/", "partitionBy": "id"}
    export.run(export.pipeline(target, source=export.source(NESTED), defaults={"where": "id <> 2"}))
    assert query(f"select id, box.secret, prices from '{export.out}/*/*.parquet' order by id") == [
        (1, "s3", [Decimal("1.50")]),
        (3, "s4", None),
    ]


def test_an_excluded_field_does_not_travel_inside_its_object(export):
    export(NESTED, "out.parquet", "--exclude", "box.secret", "--compression", "none")
    assert b"secret" not in (export.root / "out.parquet").read_bytes()
    assert json.loads(pq.read_table(export.root / "out.parquet")["box"][0].as_py()) == {"size": 4, "tags": ["a", None]}


def test_files_that_disagree_on_a_nested_type_give_json(export):
    (export.root / "in").mkdir()
    pq.write_table(pa.table({"box": [{"a": n} for n in range(80_000)]}), export.root / "in/1.parquet")
    pq.write_table(pa.table({"box": [{"b": "x"}]}), export.root / "in/2.parquet")
    export.lade("load", "in/", "out.parquet")
    boxes = pq.read_table(export.root / "out.parquet")["box"].to_pylist()
    assert (len(boxes), boxes[0], boxes[-1]) == (80_001, '{"a":0}', '{"b":"x"}')


def test_csv_keeps_null_and_the_empty_string_apart(export):
    source = pa.table({"id": range(len(TEXTS)), 'odd, "name"': TEXTS})
    export(source, "out.csv")
    options = pyarrow.csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False, null_values=[""])
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    assert pyarrow.csv.read_csv(export.root / "out.csv", None, parsing, options).equals(source)
    export.lade("load", "out.csv", "again.parquet")
    assert pq.read_table(export.root / "again.parquet").equals(source)


def test_csv_spells_each_type_exactly(export):
    export(TYPED, "out.csv", "--no-header")
    assert (export.root / "out.csv").read_text().splitlines()[::2] == [
        "true,-32768,-9223372036854775808,0.1,0.30000000000000004,0.10,1234567890123456789012345678.0123456789,\\x00ff,"
        "0001-01-01,23:59:59.999999,2031-01-15 08:30:00.000001,2031-01-15 08:30:00+00:00,"
        "00000000-0000-0000-0000-000000000007",
        "," * 12,
    ]


def test_a_tsv_name_gives_tabs(export):
    export("a,b\n1,x\ty\n", "out.tsv", "--delimiter", ",")
    assert (export.root / "out.tsv").read_text() == 'a\tb\n1\t"x\ty"\n'


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_json_gives_back_its_documents(export, name):
    documents = [{"id": n, "text": text, "box": {"a": [1, {"b": text}]}} for n, text in enumerate(TEXTS)]
    export(json.dumps(documents, indent=2), name)
    text = (export.root / name).read_text()
    assert (json.loads(text) if name == "out.json" else list(map(json.loads, text.splitlines()))) == documents


def test_json_numbers_keep_their_digits_and_kind(export):
    export(TYPED.append_column("odd", [[math.nan, -math.inf, -0.0]]), "out.json")
    rows = json.loads((export.root / "out.json").read_text(), parse_float=Decimal)
    assert [str(row["odd"]) for row in rows] == ["NaN", "-Infinity", "-0.0"]
    assert (rows[0]["exact"], rows[0]["big"]) == (TYPED["exact"][0].as_py(), -(2**63))
    assert rows[0]["instant"] == "2031-01-15T08:30:00+00:00"


def test_gzip_is_one_member_however_many_blocks_it_took(export):
    export(MANY, "out.csv.gz")
    member = zlib.decompressobj(wbits=31)
    assert member.decompress((export.root / "out.csv.gz").read_bytes()).decode() == MANY
    assert member.eof and member.unused_data == b""


def test_zstd_is_one_frame_however_many_threads_made_it(export):
    export(MANY, "out.csv.zst")
    file = export.root / "out.csv.zst"
    assert pa.input_stream(file).read().decode() == MANY
    assert "# Zstandard Frames: 1\n" in subprocess.check_output(["zstd", "--list", "-v", file], text=True)


@pytest.mark.parametrize("name", ["out.json.gz", "out.json.zst"])
def test_compressed_json_is_one_list(export, name):
    export(MANY, name)
    assert [row["id"] for row in json.loads(pa.input_stream(export.root / name).read())] == list(range(120_000))


@pytest.mark.parametrize(
    ("name", "content"), [("out.csv", b"id,shop,note\n"), ("out.jsonl", b""), ("out.json", b"[\n\n]\n")]
)
def test_a_source_without_rows_gives_a_file_without_rows(export, name, content):
    export(numbered([]), name + ".gz")
    assert gzip.decompress((export.root / f"{name}.gz").read_bytes()) == content


def test_one_file_is_replaced_and_leaves_nothing_beside_it(export):
    export(numbered([1, 2]), "out/a.csv")
    assert export(numbered([3]), "out/a.csv").counts("mode", "rows", "path") == ("replace", 1, "out/a.csv")
    assert (export.out / "a.csv").read_text() == numbered([3])
    assert os.listdir(export.out) == ["a.csv"]


def test_a_failed_export_keeps_the_old_file(export):
    export(numbered([1]), "out/a.csv")
    export(MANY + "1,2,3,4\n", "out/a.csv", "--strict", exit=1)
    assert (export.out / "a.csv").read_text() == numbered([1])
    assert os.listdir(export.out) == ["a.csv"]


def test_the_summary_names_the_quarantine_file_and_a_clean_export_removes_it(export):
    done = export.lade("load", export.source("id,v\n1,a\n2,b,c\n3,d\n"), "out/a.csv")
    assert "out/a.csv.quarantine.jsonl" in done.stderr
    record = json.loads((export.out / "a.csv.quarantine.jsonl").read_text())
    assert (record["_ingest_row_number"], record["version"]) == (3, 1) and "2,b,c" in json.dumps(record["raw"])
    export("id,v\n1,a\n", "out/a.csv")
    assert names(export.out) == ["a.csv"]


def test_standard_output_holds_the_rows_once_although_the_load_started_over(export):
    content = MANY + "0.5,s,late\n"
    done = export.lade("load", export.source(content), "-")
    assert done.stdout == content
    assert "Loaded into standard output" in done.stderr
    assert os.listdir(export.root) == ["t.csv"]


def test_standard_output_gets_nothing_from_a_failed_load(export):
    assert export.lade("load", export.source(MANY + "1,2,3,4\n"), "-", "--strict", exit=1).stdout == ""


def test_parquet_goes_through_a_pipe_and_the_json_report_beside_it(export):
    process = export.lade.start(
        "load", "-", "-", "--table", "t", "--format", "parquet", "--json", stdin=subprocess.PIPE
    )
    rows, report = process.communicate(b"a\n1\n")
    assert pq.read_table(io.BytesIO(rows)).to_pylist() == [{"a": 1}]
    assert json.loads(report.splitlines()[-1])["status"] == "loaded"


def test_a_reader_that_stops_early_ends_the_export(export):
    reading, writing = os.pipe()
    os.close(reading)
    process = export.lade.start("load", export.source(numbered([1])), "-", stdout=writing)
    os.close(writing)
    assert "standard output: cannot write it" in process.communicate()[1].decode()
    assert process.returncode == 1


def test_a_terminal_gets_no_binary(export):
    terminal, device = os.openpty()
    process = export.lade.start("load", export.source(numbered([1])), "-", "--format", "xlsx", stdout=device)
    assert "it is a terminal" in process.communicate()[1].decode()
    assert process.returncode == 2
    os.close(device)
    os.close(terminal)
