import bz2
import gzip
import io
import json
import lzma
import pickle
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rarescore import InputError
from rarescore.inputs.files import File, FileSource, text
from rarescore.inputs.source import Wanted

SAVED = Path(__file__).parents[3].parent / "shared" / "reference" / "saved"
CLEAN = "y,s\n1,0.5\n0,0.123\n"
ROWS = [("1", 0.5), ("0", 0.123)]
fuzz = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def rows_of(source, label="y", score="s"):
    batches = source.batches([Wanted(label, "category"), Wanted(score, "number")])
    return [row for y, s in batches for row in zip(y.to_pylist(), s.to_pylist(), strict=True)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "scores"

    def save(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return FileSource(File(path, **options))

    return save


def parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


FORMS = {
    "no last line end": CLEAN.strip(),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " "),
    "semicolons": "y;s\r\n1;0,5\r\n0;0,123\r\n",
    "quoted decimal commas": 'y,s\n1,"0,5"\n0,"0,123"\n',
    "percentages": "y\ts\n1\t50%\n0\t12.3 %\n",
    "title": "Scores, March\nRows:,2\n\n" + CLEAN,
    "empty rows": "y,s\n\n1,0.5\n,\n  \n0,0.123\n,\n",
    "index": ",y,s\n0,1,0.5\n1,0,0.123\n",
    "R row names": '"y" "s"\n"1" 1 0.5\n"2" 0 0.123\n',
    "trailing separators": "y,s\n1,0.5,\n0,0.123,\n",
    "odd quotes": 'y,s,t\n1,0.5,5" disk\n0,0.123, "a,\nb"\n',
    "Spark quotes": 'y,s,t\n1,0.5,"a \\"b\\", c"\n0,0.123,d\n',
    "JSON Lines": '{"y":1,"s":0.5}\n{"s":"0.123","y":"0"}',
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    **{codec.__name__: codec.compress(CLEAN.encode()) for codec in (gzip, bz2, lzma)},
    "Parquet": parquet(y=["1", "0"], s=[0.5, 0.123]),
    "xlsx": workbook(notes=[["Hi"]], data=[["Title"], [], ["y", "s"], [1, 0.5], [], [0, "0,123"]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_rows(saved, form):
    source = pickle.loads(pickle.dumps(saved(FORMS[form])))
    assert rows_of(source) == ROWS
    assert source.preview()["y"].to_pylist() == [1, 0]


DAMAGE = {
    r"too many cells in row 3 \(line 4\)": CLEAN + "1,0.5,7\n",
    r"too few cells in row 3 \(line 5\)": CLEAN + "\n1",
    "too many cells in row 1": "y,s\n1,0,5\n0,0,25\n",
    "never closed in line 3": 'y,s,t\n1,0.5,a\n0,0.1,"b\n0,0.2,c\n',
    '"high" at row 3': CLEAN + "1,high\n",
    "decimal mark is": CLEAN + '1,"0,7"\n',
    "decimals or thousands.*decimal=": "y;s\n1;1,234\n0;2,500\n",
    "header=False": "1,0.5\n0,0.25\n",
    "totals": CLEAN + "Total,0.623\n",
    "Line 2 .* not a whole JSON object": '{"y":1,"s":0.5}\n{"y":0,"s":0.',
    "truncated": gzip.compress(CLEAN.encode())[:-6],
    "truncated or damaged": FORMS["Parquet"][:-9],
    "is truncated or damaged": FORMS["xlsx"][:-99],
    "Line 4 .* limit of 8 MiB": CLEAN + "1," + "7" * text.MAX_LINE_BYTES,
    "same columns.*sheet=": workbook(a=[["y", "s"], *ROWS], b=[["y", "s"], *ROWS]),
    "empty": "",
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damaged_and_unclear_files_are_refused(saved, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(DAMAGE[message]))


def test_options_settle_what_is_unclear(saved):
    assert rows_of(saved("y;s\n1;1,234\n", decimal=",")) == [("1", 1.234)]
    assert rows_of(saved("y;s\n1;1,234\n", decimal=".")) == [("1", 1234)]
    assert rows_of(saved("1,0.5\n0,0.123\n", header=False), "1", "2") == ROWS
    assert rows_of(saved("y,s\n壞,1\n".encode("big5"), encoding="big5")) == [("壞", 1)]


@pytest.mark.parametrize(
    ("encoding", "labels"), [("big5", "好壞"), ("gbk", "好坏"), ("cp1252", ["payé", "impayé"])]
)
def test_a_guessed_encoding_changes_no_figure(saved, encoding, labels):
    source = saved(f"y,s\n{labels[0]},0.5\n{labels[1]},0.25\n".encode(encoding))
    assert list(dict(rows_of(source)).values()) == [0.5, 0.25]
    assert "encoding=" in source.encoding_hint


def test_values_are_kept_exactly(saved):
    assert rows_of(saved(f"y,s\n007,{2**53 + 1}\nNA,NA\n")) == [("007", 2**53 + 1), ("NA", None)]
    assert rows_of(saved(workbook(a=[["y", "s"], ["a", 1.25e-12]]))) == [("a", 1.25e-12)]


def test_late_decimals_and_late_damage(saved):
    integers = "y,s\n" + "1,700\n" * 200_000
    assert rows_of(saved(integers + "0,0.5\n"))[-2:] == [("1", 700), ("0", 0.5)]
    with pytest.raises(InputError, match=r"row 200,001 \(line 200,002\)"):
        rows_of(saved(integers + "0,x\n"))


@pytest.mark.parametrize("size", [5, 16, 23])
def test_blocks_may_end_anywhere(saved, monkeypatch, size):
    source = saved("y,s,t\r\n" + '1,0.5,"a\r\n,b"\r\n0,0.123,c\r\n' * 9)
    monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", size)
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    assert rows_of(source) == ROWS * 9


def test_folders_of_parts(tmp_path):
    for label, score in ROWS:
        (tmp_path / f"y={label}").mkdir()
        (tmp_path / f"y={label}" / "part.parquet").write_bytes(parquet(s=[score]))
    (tmp_path / "_SUCCESS").write_text("done")
    for path in (tmp_path, tmp_path / "*" / "*.parquet"):
        assert rows_of(FileSource(File(path))) == sorted(ROWS)
    (tmp_path / "z.csv").write_text("y,t\n1,2\n")
    with pytest.raises(InputError, match='lacks "s" and adds "t"'):
        FileSource(File(tmp_path))


@pytest.mark.parametrize("form", ["gzip", "Parquet", "xlsx"])
def test_standard_input_can_be_read_again(monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    source = FileSource(File("-"))
    assert rows_of(source) == rows_of(pickle.loads(pickle.dumps(source))) == ROWS


def test_a_changed_file_is_refused(saved):
    source = saved(CLEAN)
    saved(CLEAN + "1,0.7\n")
    with pytest.raises(InputError, match="changed"):
        rows_of(source)


@pytest.mark.parametrize("form", ["index", "Parquet"])
def test_clean_files_load_no_slow_module(saved, form):
    script = f"""
import sys
from rarescore.inputs.files import File, FileSource
from rarescore.inputs.source import Wanted
source = FileSource(File({saved(FORMS[form]).name!r}))
source.preview(), list(source.batches([Wanted("y", "category"), Wanted("s", "number")]))
print([name for name in ("pandas", "fastexcel", "charset_normalizer") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[]"


@pytest.mark.skipif(not SAVED.exists(), reason="the shared reference files are absent")
def test_files_that_people_saved():
    for case in json.loads((SAVED / "expected.json").read_text()):
        rows = rows_of(FileSource(File(SAVED / case["file"])), case["label"], case["score"])
        assert len(rows) == case["n"]
        assert sum(label == str(case["positive"]) for label, _ in rows) == case["positives"]


@fuzz
@given(st.lists(st.sampled_from([*'ys10.,,;\t "\\\n\n\r{é\0', "0.5", "NA", CLEAN])), st.booleans())
def test_any_text_gives_a_table_or_an_input_error(saved, pieces, header):
    try:
        source = saved("".join(pieces), header=header)
        preview = source.preview()
        rows = rows_of(source, source.columns[0], source.columns[-1])
    except InputError:
        return
    assert len(rows) == len(preview[source.columns[0]])


@fuzz
@given(st.lists(st.text("0123.,-+e%$() '", max_size=7), min_size=1, max_size=3))
def test_any_cells_give_numbers_or_an_input_error(saved, cells):
    try:
        rows = rows_of(saved("y\ts\n" + "".join(f"1\t{cell}\n" for cell in cells)))
    except InputError:
        return
    assert len(rows) == len(cells)
