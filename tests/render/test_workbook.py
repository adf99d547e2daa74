import zipfile

import numpy as np
import openpyxl
import pytest

import rarescore as rs


def workbook_of(result, tmp_path, **options):
    result.save(tmp_path / "report.xlsx", **options)
    return openpyxl.load_workbook(tmp_path / "report.xlsx")


def records(sheet):
    headings, *rows = sheet.values
    return [dict(zip(headings, row, strict=True)) for row in rows]


def test_every_table_has_a_frozen_header_and_no_formula(result, tmp_path):
    book = workbook_of(result, tmp_path)
    tables = [sheet for sheet in book if sheet.title not in ("Summary", "Charts")]
    assert {sheet.freeze_panes for sheet in tables} == {"B2"}
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}


def test_numbers_are_the_librarys_unrounded(made, tmp_path):
    ev = made("evaluation")
    book = workbook_of(ev, tmp_path)
    auc, interval = records(book["Headline figures"])[0], ev.interval("roc_auc")
    assert [auc["Value"], auc["Value, 95% low"], auc["Value, 95% high"]] == pytest.approx(
        [ev.roc_auc, interval.low, interval.high], rel=1e-14
    )
    for stop in records(book["Thresholds"])[1::40]:
        point = ev.at(stop["Threshold"])
        assert (stop["Caught"], stop["False alarms"]) == (point.tp, point.fp)
    assert book["Gains"]["F2"].number_format.endswith("%")
    assert len(book["Charts"]._charts) == 3


def test_names_stay_text_in_cells_and_charts(made, awkward_names, tmp_path):
    book = workbook_of(made("segments"), tmp_path)
    assert {row["Segment"] for row in records(book["Segments"])} == set(awkward_names)
    with zipfile.ZipFile(tmp_path / "report.xlsx") as parts:
        chart = parts.read("xl/charts/chart1.xml").decode()
    assert "<c:v>=1+1: AUC" in chart
    assert "<c:f>1+1" not in chart


def test_a_threshold_that_excel_would_round_is_text(tmp_path):
    ev = rs.evaluate([0, 0, 1, 1], 2**60 + np.arange(4))
    point = records(workbook_of(ev, tmp_path)["Operating points"])[0]
    assert point["Threshold"] == str(2**60 + 2)


def test_no_segment_is_left_out(rows, made, tmp_path):
    segments = made("evaluation").by(np.arange(len(rows)) % 250)
    assert len(records(workbook_of(segments, tmp_path)["Segments"])) == 250


def test_chinese_sheets(made, tmp_path):
    book = workbook_of(made("demo"), tmp_path, lang="zh-TW")
    assert book.sheetnames[:2] == ["摘要", "圖表"]
    assert "混淆矩陣（十倍負類）" in book.sheetnames


def test_a_lone_surrogate_is_written_as_its_escape(made, rows, tmp_path):
    names = np.array(["a", "\udcff"], object)[np.arange(len(rows)) % 2]
    book = workbook_of(made("evaluation").by(names), tmp_path)
    assert {row["Segment"] for row in records(book["Segments"])} == {"a", "\\udcff"}
