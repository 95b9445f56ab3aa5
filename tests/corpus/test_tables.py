import bz2
import csv
import gzip
import io
import json
import lzma
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pyarrow
import pyarrow.parquet
import pytest

from suitesmith.corpus.export import export_parquet
from suitesmith.corpus.load import CorpusSettings, load_corpus
from suitesmith.corpus.sources import TableSource, read_benchmarks
from suitesmith.errors import InputError
from suitesmith.records.example import Example
from suitesmith.records.jsonl import write_rows

ROWS = [
    {"Key": "007", "Code": 'def f():\n    return "é, NA"\n', "Test": "assert f()", "extra": "1"},
    {"Key": "NA", "Code": "x = 1", "Test": "", "extra": "2"},
]
COLUMNS = {"id": "key", "source": "code", "tests": "TEST"}


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_zip(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("rows", content)
    return file.getvalue()


def as_parquet(rows, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file, **options)
    return file.getvalue()


@pytest.fixture
def read(tmp_path, sieve):
    def run(name, content, **settings):
        (tmp_path / name).write_bytes(content)
        return list(TableSource(path=str(tmp_path / name), **settings).examples(sieve))

    return run


FILES = {
    "a.jsonl": as_lines(ROWS),
    "saved [1].JSONL": b"\xef\xbb\xbf\r\n" + as_lines(ROWS).replace(b"\n", b"\r\n\r\n"),
    "a.jsonl.gz": gzip.compress(as_lines(ROWS)),
    "a.jsonl.xz": lzma.compress(as_lines(ROWS)),
    "a.jsonl.zip": as_zip(as_lines(ROWS)),
    "nan.json": json.dumps([row | {"loss": float("nan")} for row in ROWS]).encode(),
    "lines.json": as_lines(ROWS),
    "array.json.bz2": bz2.compress(b"\xef\xbb\xbf" + json.dumps(ROWS, indent=2).encode()),
    "a.csv": b"\xef\xbb\xbf\r\n" + as_csv(ROWS) + b",,,\r\n",
    "semicolons.csv.gz": gzip.compress(as_csv(ROWS, ";")),
    "a.tsv": as_csv(ROWS, "\t"),
    "a [1].parquet": as_parquet(ROWS),
    "a.parquet.gzip": as_parquet(ROWS, compression="gzip"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_rows(read, sieve, name):
    rows = read(name, FILES[name], columns=COLUMNS, licence="MIT")
    assert [(row.id, row.source, row.tests, row.licence) for row in rows] == [
        (row["Key"], row["Code"], row["Test"], "MIT") for row in ROWS
    ]
    assert not sieve.funnel.dropped


def test_malformed_rows_are_set_aside_with_line_and_reason(tmp_path):
    lines = [
        b"[1, 2]",
        b'{"id": 1, "tests": "t"}',
        b'{"id": 2, "source": "s", "tests": "t"}',
        b"",
        b'{"id": 3, "source": "s", "tes',
        b'{"id": 4, "source": ["s"], "tests": "t"}',
        b'{"id": 5, "source": "\xe9", "tests": "t"}',
        b'{"id": 2, "source": "s", "tests": "t"}',
        b"[" * 100_000,
    ]
    (tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))
    funnel = load_corpus(
        tmp_path, CorpusSettings(sources=(TableSource(path=f"{tmp_path}/a.jsonl"),))
    )
    assert (funnel.kept, funnel.dropped) == (1, {"malformed": 6, "repeated_id": 1})
    aside = [json.loads(line) for line in (tmp_path / "dropped.jsonl").read_text().splitlines()]
    assert [row["id"] for row in aside] == [f"a.jsonl:{line}" for line in (1, 2, 5, 6, 7, 8, 9)]
    assert aside[1]["detail"] == "`source` is missing"
    assert aside[3]["detail"] == "`source` is list, not text"
    assert "UTF-8" in aside[4]["detail"]


def test_a_bad_csv_row_is_found_by_its_line(read, sieve):
    rows = read("a.csv", b'id,source,tests\n1,"a\nb",t\n2,short\n3,s,t\n')
    assert [row.id for row in rows] == ["1", "3"]
    assert "a.csv:4: 2 fields under 3 columns" in sieve.explain()


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a [1].parquet"])
def test_a_missing_column_lists_those_found(read, name):
    with pytest.raises(InputError, match="no column `solution`; it has: code, extra, key, test"):
        read(name, FILES[name], columns=COLUMNS | {"source": "solution"})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", as_lines(ROWS).decode().encode("utf-16"), "UTF-16"),
        ("a.jsonl.gz", FILES["a.jsonl.gz"][:-20], "ended before"),
        ("a.parquet", b"not Parquet", "Parquet"),
        ("a.json", b'[{"a": 1}', "line 1 column 10"),
        ("a.csv", b"key,code,test\n", "has no rows"),
        ("a.xlsx", b"", "must end in"),
    ],
)
def test_an_unreadable_file_is_an_error_that_names_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, content, columns=COLUMNS)


def test_subsets_families_and_the_limit(read, sieve):
    ids = [("A_1_I", "A"), ("B_1_I", "B"), ("A_1_C", "A"), ("A_2_I", "A"), ("A_3_I", "A")]
    rows = [{"id": id, "subset": subset, "source": "s", "tests": "t"} for id, subset in ids]
    found = read(
        "a.jsonl", as_lines(rows), where={"subset": ("A",)}, family_suffix="_[IC]", limit=3
    )
    assert [row.family for row in found] == ["A_1", "A_1", "A_2"]
    assert sieve.funnel.dropped == {"where": 1}


def test_a_lone_file_is_dealt_into_splits_by_family(read):
    rows = [{"id": f"{n // 2}_{n}", "source": "s", "tests": "t"} for n in range(400)]
    splits = {name: name for name in ("train", "validation", "test")}
    found = read("a.jsonl", as_lines(rows), splits=splits, family_suffix=r"_\d+")
    assert len({(row.family, row.split) for row in found}) == 200
    assert {row.split for row in found} == set(splits)
    assert 280 < sum(row.split == "train" for row in found) < 360


def test_a_folder_in_the_hubs_layout(tmp_path, sieve):
    card = "---\nconfigs:\n"
    for config in "fm", "fm+fc":
        card += f"- config_name: {config}\n  data_files:\n"
        (tmp_path / config).mkdir()
        for split in "train", "test":
            card += f"  - split: {split}\n    path: {config}/{split}-*\n"
            row = {"id": f"{config} {split}", "source": "s", "target": "t"}
            (tmp_path / config / f"{split}-00000-of-00001.parquet").write_bytes(as_parquet([row]))
    (tmp_path / "README.md").write_text(card + "---\n")

    def read(config, **splits):
        table = TableSource(
            hub="owner/name",
            revision="main",
            path=str(tmp_path),
            config=config,
            splits=splits,
            columns={"tests": "target"},
        )
        return [(row.id, row.split) for row in table.examples(sieve)]

    assert read("fm+fc", train="train", validation="test") == [
        ("fm+fc train", "train"),
        ("fm+fc test", "validation"),
    ]
    with pytest.raises(InputError, match="no split `dev`; it has: train, test"):
        read("fm", validation="dev")
    with pytest.raises(InputError, match=r"fm\+fc"):
        read("other", train="train")


def test_an_export_can_be_read_back_as_a_source(tmp_path, sieve):
    rows = [
        Example(id=split, source="s", tests="t", split=split, weight=weight)
        for split, weight in [("train", 0.25), ("validation", 1), ("test", 1)]
    ]
    write_rows(tmp_path / "rows.jsonl", rows)
    export_parquet(tmp_path / "rows.jsonl", tmp_path / "export")
    splits = {row.split: row.split for row in rows}
    table = TableSource(path=f"{tmp_path}/export", splits=splits, columns={"tests": "target"})
    assert [(row.id, row.split) for row in table.examples(sieve)] == list(splits.items())


def test_a_url_is_downloaded_once(tmp_path, sieve, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.jsonl").write_bytes(as_lines(ROWS))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            first = list(TableSource(url=f"{url}/a.jsonl", columns=COLUMNS).examples(sieve))
            with pytest.raises(InputError, match="404"):
                list(TableSource(url=f"{url}/b.jsonl").examples(sieve))
        finally:
            server.shutdown()
            thread.join()
    assert len(first) == 2
    assert list(TableSource(url=f"{url}/a.jsonl", columns=COLUMNS).examples(sieve)) == first


def test_a_benchmark_is_protected_whole_or_not_at_all(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"source": "x = 1"}\n{"source": null}\n')
    with pytest.raises(InputError, match=r"a\.jsonl:2"):
        read_benchmarks([TableSource(path=f"{tmp_path}/a.jsonl")])
