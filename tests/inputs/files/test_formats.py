"""Each format gives what the plain rows give, or is refused by name."""

import gzip
import io
import json
import pickle
import sys
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.inputs.files import FileSource, arrays, json_document, numpy_files, statistical, text
from rarescore.inputs.source import Wanted

STORED = Path(__file__).parent / "stored"
FRAME = pd.DataFrame(
    {
        "y": [1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0],
        "s": [0.91, 0.72, 0.64, 0.55, 0.41, 0.38, 0.33, 0.27, 0.2, 0.16, 0.09, 0.04],
        "g": ["north", "south"] * 6,
        "d": [date(2024, 1, 31)] * 6 + [date(2024, 2, 1)] * 6,
    }
)
TEXTS = FRAME.astype({"d": str})
ARRAYS = {name: np.array(TEXTS[name].tolist()) for name in TEXTS}
RECORDS = TEXTS.to_dict("records")
LISTS = TEXTS.to_dict("list")


def written(write, *arguments, **options):
    write(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


def zipped(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return stream.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="scores"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def data_set(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")

    def save(form, frame=FRAME, **options):
        getattr(pyreadstat, f"write_{form}")(frame, tmp_path / form, **options)
        return tmp_path / form

    return save


def cells(path, name, kind="category", **options):
    batches = FileSource(rs.File(path, **options)).batches([Wanted(name, kind)])
    return [cell for (batch,) in batches for cell in batch.to_pylist()]


def assert_is_the_plain_table(path):
    def results(data):
        ev = rs.evaluate("y", "s", data=data)
        tables = [ev.by("g").table(), ev.by("d", per="month").table()]
        return ev.roc_auc, ev.average_precision, list(map(str, tables))

    assert results(path) == results(FRAME)
    assert rs.evaluate("y", "s", data=path).roc_auc == roc_auc_score(FRAME.y, FRAME.s)
    assert FileSource(rs.File(path)).preview()["s"].to_pylist() == LISTS["s"]


ALIGNED = TEXTS.to_string(index=False)
STRUCTURED = np.rec.fromarrays(list(ARRAYS.values()), names=list(ARRAYS))
FORMS = {
    **{
        f"JSON by {orient}": TEXTS.to_json(orient=orient, indent=indent)
        for orient, indent in [("records", 1), ("columns", 0), ("split", 0), ("index", 2)]
    },
    "JSON with a schema": TEXTS.to_json(orient="table"),
    "JSON, a record a line": "[" + ",\n".join(map(json.dumps, RECORDS)) + "]",
    "JSON lists among others": json.dumps({"auc": 0.7, "classes": ["a", "b"], **LISTS}),
    "JSON records under a key": json.dumps({"s": 0.7, "rows": RECORDS}, indent=2),
    "JSON lists under a key": json.dumps({"test": LISTS}),
    "JSON with numbers as text": TEXTS.astype(str).to_json(orient="records"),
    "JSON in UTF-16": json.dumps(RECORDS).encode("utf-16"),
    "JSON, compressed": gzip.compress(json.dumps(LISTS).encode()),
    "npz": written(np.savez, **ARRAYS, cut=0.5, model={"a": 1}, images=np.zeros((12, 3, 3))),
    "npz, compressed": written(np.savez_compressed, **ARRAYS),
    "npz of other types": written(
        np.savez,
        y=ARRAYS["y"].astype(bool),
        s=ARRAYS["s"].astype(">f8")[:, None],
        g=ARRAYS["g"].astype("S"),
        d=ARRAYS["d"].astype("M8[h]"),
    ),
    "structured npy": written(np.save, STRUCTURED),
    "npy, compressed": gzip.compress(written(np.save, STRUCTURED)),
    "aligned": ALIGNED,
    "aligned with an index": TEXTS.to_string(),
    "aligned under a title": "Scores for March\n\n" + ALIGNED.replace("\n", "  \r\n"),
    "aligned with a rule": ALIGNED.replace("\n", "\n--- ---- ----- ----------\n", 1),
    "aligned with decimal commas": ALIGNED.replace(".", ","),
    "aligned with quotes": TEXTS.assign(t=['"a  b"', '5"'] * 6).to_string(index=False),
    "aligned with spaces in cells": TEXTS.assign(**{"a note": ["to do", "x"] * 6}).to_string(
        index=False, col_space=12
    ),
    "serial dates": TEXTS.assign(d=[45322] * 6 + [45323] * 6).to_csv(),
    "serial times": TEXTS.assign(d=45322.5 + np.arange(12) / 12).to_csv(sep=";", decimal=","),
    "full-width digits": "y,s,g,d\n"
    + TEXTS.to_csv(index=False, header=False).translate({c: c + 0xFEE0 for c in b"0123456789.-"}),
    "xls": (STORED / "scores.xls").read_bytes(),
    "ods": (STORED / "scores.ods").read_bytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_plain_rows(saved, form, monkeypatch):
    for module in (json_document, numpy_files):
        monkeypatch.setattr(module, "BATCH_ROWS", 5)
    assert_is_the_plain_table(saved(FORMS[form]))


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_named_by_its_file_and_a_matrix_by_position(saved, order):
    assert cells(saved(written(np.save, ARRAYS["s"]), "p.v2.npy"), "p.v2", "number") == LISTS["s"]
    matrix = np.array(np.c_[1 - ARRAYS["s"], ARRAYS["s"]], order=order)
    for path in (
        saved(written(np.save, matrix), "p.npy"),
        saved(written(np.savez_compressed, p=matrix)),
        saved(json.dumps({"p": matrix.tolist()}), "a.json"),
    ):
        assert FileSource(rs.File(path)).columns == ["p_0", "p_1"]
        assert cells(path, "p_1", "number") == LISTS["s"]


def test_bare_json_arrays(saved):
    assert cells(saved("[0.5, null, 1]", "p.json"), "p", "number") == [0.5, None, 1]
    assert cells(saved('{"model": "a", "p": [0.5, 1]}'), "p", "number") == [0.5, 1]
    assert cells(saved("[[1, 0.5], [0, 0.2]]"), "2", "number") == [0.5, 0.2]


def test_json_keeps_long_ids_and_late_keys(saved):
    ids = [2**53 + 1, None, 2**70, "007"]
    assert cells(saved(json.dumps({"id": ids[:2]})), "id") == [str(ids[0]), None]
    assert cells(saved(json.dumps({"id": ids})), "id") == [i and str(i) for i in ids]
    assert cells(saved('[{"a": 1}, {"a": 2, "b": true}]'), "b") == [None, "true"]


def test_two_tables_in_one_json_object_stay_apart(saved):
    path = saved(json.dumps({"train": RECORDS[:3], "test": RECORDS}))
    assert cells(path, "test_s", "number") == LISTS["s"]


def test_json_on_one_line_may_pass_the_limit_for_lines(saved):
    path = saved(json.dumps({"note": "x" * 2 * text.MAX_LINE_BYTES, **LISTS}))
    assert cells(path, "s", "number") == LISTS["s"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"s": 0.5, "tags": ["a", "b"]}\n', "a.json"),
        ('{"s": 0.5, "tags": ["a", "b"], "mask": [1, 0]}\n', "a.jsonl"),
        ("[id],s\n1,0.5\n", "a.csv"),
        ("a b s\n1  0.5\n", "a.txt"),
        ("a\tb\ts\nx  y\t\t0.5\t\n", "a.tsv"),
        ("a note,s\nto  do,0.5\n", "a.csv"),
    ],
)
def test_what_only_resembles_json_or_aligned_text(saved, content, name):
    assert cells(saved(content, name), "s", "number") == [0.5]


def test_aligned_text_without_a_header(saved):
    assert cells(saved("  1   0.5\n  0   0.2\n"), "2", "number", header=False) == [0.5, 0.2]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


REFUSED = {
    "pickled Python objects": written(np.savez, y=[Trap()] * 12, s=ARRAYS["s"]),
    '"y" has 12 values and "s" has 11': written(np.savez, y=ARRAYS["y"], s=ARRAYS["s"][1:]),
    '"y" has 2 values and "s" has 3': '{"y": [1, 0], "s": [1, 2, 3]}',
    r"shape \(12, 2, 2\)": written(np.savez, y=ARRAYS["y"], s=np.ones((12, 2, 2))),
    f"at most {arrays.MOST_COLUMNS:,} columns": written(np.savez, y=[0, 1], s=np.ones((2, 10_001))),
    "type complex128": written(np.savez, y=ARRAYS["y"], s=ARRAYS["s"] * 1j),
    "np.save is called twice": FORMS["structured npy"] * 2,
    "truncated or damaged .*shorter": FORMS["structured npy"][:-8],
    "not valid JSON at line 1.*ends.*truncated": json.dumps(RECORDS)[:-1],
    "a comment or a code fence": "```json\n" + json.dumps(RECORDS) + "\n```",
    "Item 13 ": json.dumps([*RECORDS, None]),
    "no table in": '{\n"y": 1,\n"s": 2}',
    '"<0.01" at row 2.*a number below every': '{"y": [1, 0], "s": [0.5, "<0.01"]}',
    r"too few cells in row 13 \(line 14\)": ALIGNED + "\n 1      north 2024-01-31",
    "Python pickle": pickle.dumps(Trap()),
    r"R object \(rds\).*write.csv": gzip.compress(b"X\n\0\0\0\3\0\4\2\2"),
    "RData": gzip.compress(b"RDX3\nX\n\0\0\0\3"),
    "MATLAB.*writetable": b"MATLAB 5.0 MAT-file, Platform: posix",
    "HDF5": b"\x89HDF\r\n\x1a\n",
    "SQLite": b"SQLite format 3\0",
    "ORC": b"ORC\x11\0",
    "Avro": b"Obj\x01\x04",
    "PyTorch": zipped("scores/data.pkl", "scores/version"),
    "Word": zipped("[Content_Types].xml", "word/document.xml"),
    "ARFF": "% Scores\n@RELATION scores\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_the_cause_is_named(saved, message):
    with pytest.raises(rs.InputError, match=message):
        rs.evaluate("y", "s", data=saved(REFUSED[message]))


def test_json_past_the_limit(saved, monkeypatch):
    monkeypatch.setattr(json_document, "MOST_BYTES", 10)
    with pytest.raises(rs.InputError, match="the limit"):
        cells(saved(json.dumps(RECORDS)), "y")


def test_days_counted_as_sas_and_r_do_are_not_taken_for_serial_numbers(saved):
    ev = rs.evaluate("y", "s", data=saved(TEXTS.assign(d=23406).to_csv()))
    with pytest.raises(rs.InputError, match="1980 to 2099 only"):
        ev.by("d", per="month")


DATA_SETS = [
    ("sav", {}),
    ("sav", {"compress": True}),
    ("sav", {"row_compress": True}),
    ("dta", {}),
    ("dta", {"version": 10}),
    ("xport", {}),
    ("xport", {"file_format_version": 5}),
]


@pytest.mark.parametrize(("form", "options"), DATA_SETS)
@pytest.mark.parametrize("chunk_cells", [3, 8, 1000])
def test_data_sets_give_the_plain_rows(data_set, form, options, chunk_cells, monkeypatch):
    monkeypatch.setattr(statistical, "CHUNK_CELLS", chunk_cells)
    monkeypatch.setattr(statistical, "PREVIEW_ROWS", chunk_cells)
    assert_is_the_plain_table(data_set(form, **options))


@pytest.mark.parametrize(("form", "options"), DATA_SETS)
def test_truncated_data_sets_are_refused(data_set, saved, form, options):
    path = saved(data_set(form, **options).read_bytes()[:-90])
    with pytest.raises(rs.InputError, match="truncated"):
        rs.evaluate("y", "s", data=path)


def test_sas7bdat(monkeypatch):
    pytest.importorskip("pyreadstat")
    monkeypatch.setattr(statistical, "PREVIEW_ROWS", 5)
    assert_is_the_plain_table(STORED / "scores.sas7bdat.gz")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(rs.InputError, match=r'SAS.*pip install "rarescore\[stats\]"'):
        rs.evaluate("y", "s", data=STORED / "scores.sas7bdat.gz")


def test_a_transport_file_of_two_data_sets_is_refused(data_set, saved):
    content = data_set("xport").read_bytes()
    with pytest.raises(rs.InputError, match="2 data sets"):
        cells(saved(content + content[240:]), "y")


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_name_classes_and_leave_scores_alone(data_set, form):
    frame = pd.DataFrame({"y": 2 - FRAME.y, "s": [5, 4, 3, 2] * 3})
    labels = {"y": {1: "Died", 2: "Alive"}, "s": {2: "Low", 3: "High", 4: "High"}}
    path = data_set(form, frame, variable_value_labels=labels)
    ev = rs.evaluate("y", "s", data=path, pos_label="died")
    assert ev.roc_auc == roc_auc_score(FRAME.y, frame.s)
    assert cells(path, "s")[:4] == ["5", "High (4)", "High (3)", "Low"]
    with pytest.raises(rs.InputError, match=r'"Alive".*"Died".*value labels'):
        rs.evaluate("y", "s", data=path, pos_label=1)


def test_a_filter_takes_value_labels(data_set):
    path = data_set("sav", variable_value_labels={"y": {1: "Died", 0: "Alive"}})
    assert cells(path, "s", "number", where={"y": "Died"}) == [0.91, 0.64, 0.38, 0.16]


@pytest.mark.parametrize("form", ["sav", "dta"])
@pytest.mark.parametrize("code", [-99, "sample lost"])
def test_a_labelled_value_is_missing_by_its_code_or_its_label(data_set, form, code):
    frame = pd.DataFrame({"y": [1, -99, 2], "s": [5, -99, 3]})
    labels = {"y": {1: "Died", 2: "Alive", -99: "Sample lost"}, "s": {-99: "Sample lost"}}
    path = data_set(form, frame, variable_value_labels=labels)
    assert cells(path, "y", na_values=code) == ["Died", None, "Alive"]
    assert cells(path, "s", "number", na_values=code) == [5, None, 3]
    assert cells(path, "y", na_values=[code, 1, 2]) == [None] * 3
    assert cells(path, "s", "number", na_values=code, where={"y": "Sample lost"}) == [None]


def test_a_code_labelled_as_not_measured_is_no_score(data_set):
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "s": [999, 1, 2, 99]})
    labels = {"s": {999: "Not measured", 99: "99 or more"}}
    path = data_set("sav", frame, variable_value_labels=labels)
    with pytest.raises(rs.InputError, match="missing"):
        rs.evaluate("y", "s", data=path)
    ev = rs.evaluate("y", "s", data=path, missing="drop")
    assert (ev.roc_auc, ev.n_positive, ev.n_dropped) == (1, 2, 1)
    assert cells(path, "s")[0] == "Not measured"


def test_value_labels_that_would_crash_pyreadstat_are_refused(data_set, saved):
    frame = pd.DataFrame({"y": [0, 1], "g": ["台北", "x"]})
    labels = {"y": {0: "no", 1: "yes"}, "g": {"台北": "Taipei"}}
    path = data_set("sav", frame, variable_value_labels=labels, column_labels={"y": "Outcome"})
    assert cells(path, "g") == ["Taipei", "x"]
    with pytest.raises(rs.InputError, match="not in the encoding"):
        cells(path, "y", encoding="ascii")
    content, first_variable = path.read_bytes(), b"\4\0\0\0\1\0\0\0\1\0\0\0"
    for damaged in (
        content.replace(first_variable, first_variable[:-1] + b"\7"),
        content.replace("台".encode(), b"\xff" * 3),
    ):
        with pytest.raises(rs.InputError, match="damaged"):
            cells(saved(damaged), "y")


def test_declared_missing_values_are_missing(data_set):
    ranges = {"s": [-99, {"lo": 900, "hi": 999}]}
    spss = data_set("sav", pd.DataFrame({"s": [0.5, -99, 950]}), missing_ranges=ranges)
    frame = pd.DataFrame({"s": [0.5, "a", None]})
    stata = data_set("dta", frame, missing_user_values={"s": ["a"]})
    for path in (spss, stata):
        assert cells(path, "s", "number") == [0.5, None, None]


def test_statas_floats_stay_single(saved):
    pytest.importorskip("pyreadstat")
    path = saved(written(FRAME[["y", "s"]].astype("float32").to_stata))
    assert rs.evaluate("y", "s", data=path).at(0.64).tp == 2


SPSS_SECONDS = (date(2024, 4, 1) - date(1582, 10, 14)).days * 86_400
SAS_DAYS = (date(2024, 4, 1) - date(1960, 1, 1)).days


@pytest.mark.parametrize(
    ("form", "shown_as", "stored"),
    [
        ("sav", "MOYR8", SPSS_SECONDS),
        ("sav", "DATETIME20", SPSS_SECONDS + 86_399),
        ("xport", "MONYY7.", SAS_DAYS),
        ("xport", "YYMMN6.", SAS_DAYS),
        ("xport", "DATETIME20.", SAS_DAYS * 86_400 + 86_399),
        ("dta", "%tdDD/NN/CCYY", SAS_DAYS),
        ("dta", "%tc", SAS_DAYS * 86_400_000),
        ("dta", "%tw", 64 * 52 + 13),
        ("dta", "%tm", 64 * 12 + 3),
        ("dta", "%tq", 64 * 4 + 1),
    ],
)
def test_dates_follow_their_display_format(data_set, form, shown_as, stored):
    path = data_set(form, pd.DataFrame({"d": [None, stored]}), variable_format={"d": shown_as})
    gap, day = cells(path, "d")
    assert (gap, datetime.fromisoformat(day).date()) == (None, date(2024, 4, 1))
