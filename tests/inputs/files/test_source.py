import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import re
import subprocess
import sys
from datetime import datetime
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
    "full-width digits": "y,s\n1,０．５\n0,１２．３％\n",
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
    '"0x10" at row 3.*not a number': "y,s\n1,3\n0,2\n1,0x10\n",
    '"0X1F" at row 300,001': "y,s\n" + "1,30\n" * 300_000 + "1,0X1F\n",
    "a limit.*a number below every measured value. Dropping": CLEAN + "0,<0.05\n",
    "a limit.*a number above every": CLEAN + "0,≥ 90\n",
    '"[*]" before it.*keep their rows': CLEAN + "1,*0.91\n",
    '"mg/L" after it': CLEAN + "1,0.91 mg/L\n",
    "second table starts at row 3": CLEAN + CLEAN,
    r"second table starts at row 3 \(line 5": CLEAN + "\ny,a,b\n1,2,3\n",
    "second table starts at row 5 of": workbook(a=[["y", "s"], *ROWS, [], ["y", "t"], *ROWS]),
    "outside the years": parquet(y=pa.array([2**31 - 1], pa.date32()), s=[0.5]),
    "years 1 to 9999": parquet(y=pa.array([-(2**62)], pa.timestamp("us", "UTC")), s=[0.5]),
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


def test_values_are_kept_exactly(saved):
    assert rows_of(saved(f"y,s\n007,{2**53 + 1}\nNA,NA\n")) == [("007", 2**53 + 1), ("NA", None)]
    assert rows_of(saved(workbook(a=[["y", "s"], ["a", 1.25e-12]]))) == [("a", 1.25e-12)]


def test_a_no_break_space_is_a_space(saved):
    assert rows_of(saved("y,s\na b,1\na\u00a0b\u00a0,2\n")) == [("a b", 1), ("a b", 2)]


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
    with pytest.raises(InputError, match='lacks "t"'):
        FileSource(File(tmp_path))


@pytest.mark.parametrize("form", ["gzip", "Parquet", "xlsx"])
def test_standard_input_can_be_read_again(monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    source = FileSource(File("-"))
    assert rows_of(source) == rows_of(source) == ROWS
    with pytest.raises(InputError, match="came from a pipe"):
        rows_of(pickle.loads(pickle.dumps(source)))


@pytest.mark.parametrize("form", ["index", "JSON Lines", "Parquet", "xlsx"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_pickle_holds_no_cell(saved, monkeypatch, form, is_piped):
    content = {
        "index": b"y,s,ssn\n1,0.5,SECRET\n",
        "JSON Lines": b'{"y":1,"s":0.5,"ssn":"SECRET"}',
        "Parquet": parquet(y=["1"], s=[0.5], ssn=["SECRET"]),
        "xlsx": workbook(a=[["y", "s", "ssn"], [1, 0.5, "SECRET"]]),
    }[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    source = FileSource(File("-")) if is_piped else saved(content)
    assert rows_of(source) == ROWS[:1]
    assert source.name == ("standard input" if is_piped else "scores")
    assert not re.search(b"SECRET|ssn", pickle.dumps(source))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_processes_read_one_pipe_side_by_side():
    script = """
import io, os
from rarescore.inputs.files.parts import CopiedPart
content = os.urandom(1 << 20)
part = CopiedPart("pipe", io.BytesIO(content))
child = os.fork()
def read():
    stream = part.open()
    return b"".join(iter(lambda: stream.read(999), b""))
is_whole = all(read() == content for _ in range(100))
os._exit(not is_whole or bool(child and os.waitpid(child, 0)[1]))
"""
    assert subprocess.call([sys.executable, "-c", script]) == 0


def test_spark_escapes_quotes_and_backslashes(tmp_path):
    name = "part-0000{}-0b1c-c000.csv"
    (tmp_path / name.format(0)).write_text('y,s\n"a,\\\\",1\n"say \\"hi\\", ok",2\n')
    (tmp_path / name.format(1)).write_text('y,s\n"a,\\\\",3\n\\\\host,4\n')
    expected = [("a,\\", 1), ('say "hi", ok', 2), ("a,\\", 3), ("\\\\host", 4)]
    assert rows_of(FileSource(File(tmp_path))) == expected


def test_other_writers_keep_their_backslashes(saved):
    assert rows_of(saved('y,s\n"C:\\",1\n"\\\\host",2\n')) == [("C:\\", 1), ("\\\\host", 2)]


def test_json_keys_may_come_late_or_seldom(saved):
    early = '{"y":1,"s":0.5,"inner":{"late":1},"text":"\\"late\\":"}\n' * 30_000
    source = saved(early + '{"y":0,"s":0.1,"late":"a"}\n')
    assert rows_of(source, "late")[-2:] == [(None, 0.5), ("a", 0.1)]
    source = saved("".join(f'{{"y":1,"s":0.5,"k{i}":1}}\n' for i in range(5000)))
    assert len(source.columns) == 5002
    assert list(source.preview()) == ["y", "s"]


@pytest.mark.parametrize(
    "content",
    [
        "y,s\n1,0.5\n0,error\n",
        '{"y":1,"s":0.5}\n{"y":0,"s":"error"}\n',
        workbook(a=[["y", "s"], [1, 0.5], [0, "error"]]),
    ],
    ids=["CSV", "JSON Lines", "xlsx"],
)
def test_a_preview_shows_a_stray_cell(saved, content):
    assert saved(content).preview()["s"].to_pylist() == ["0.5", "error"]


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(16), pa.large_binary(), pa.uuid()])
def test_bytes_are_previewed_and_refused_as_scores(saved, kind):
    source = saved(parquet(y=["1"], s=pa.array([b"\xff" * 16], kind)))
    assert source.preview()["s"].type == kind
    with pytest.raises(InputError, match='Column "s" holds'):
        rows_of(source)


def test_a_dotted_name_is_not_a_path_into_a_record(saved):
    columns = {"m": [{"s": 9.0, "y": "x"}] * 2, "m.y": ["1", "0"], "m.s": [0.5, 0.123]}
    source = saved(parquet(**columns))
    assert rows_of(source, "m.y", "m.s") == ROWS
    assert source.preview()["m.s"].to_pylist() == [0.5, 0.123]


def test_far_dates_in_sparks_timestamps(saved):
    table = pa.table({"y": [datetime(9999, 12, 31)], "s": [0.5]})
    stream = io.BytesIO()
    pq.write_table(table, stream, use_deprecated_int96_timestamps=True, store_schema=False)
    assert rows_of(saved(stream.getvalue())) == [(datetime(9999, 12, 31), 0.5)]


def test_a_changed_file_is_refused(saved):
    source = saved(CLEAN)
    saved(CLEAN + "1,0.7\n")
    with pytest.raises(InputError, match="changed"):
        rows_of(source)


@pytest.mark.parametrize("form", ["index", "Parquet", "xlsx"])
def test_clean_files_load_no_slow_module(saved, form):
    slow = ["pandas", "chardet"] + ["python_calamine"] * (form != "xlsx")
    content = workbook(a=[["y", "s"], *ROWS]) if form == "xlsx" else FORMS[form]
    script = f"""
import sys
from rarescore.inputs.files import File, FileSource
from rarescore.inputs.source import Wanted
source = FileSource(File({str(saved(content).paths[0])!r}))
source.preview(), list(source.batches([Wanted("y", "category"), Wanted("s", "number")]))
print([name for name in {slow} if name in sys.modules])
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
