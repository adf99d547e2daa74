"""Workbooks as people and programs leave them."""

import openpyxl
import pytest
import xlsxwriter

import rarescore as rs

ROWS = [["y", "s", "g"], [1, 0.9, "a"], [0, 0.2, "a"], [1, 0.5, "b"], [0, 0.6, "b"]]


def evaluated(folder, merged=(), **cells):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
        if str(value).startswith("#"):
            book.active[place].data_type = "e"
    for places in merged:
        book.active.merge_cells(places)
    book.save(folder / "a.xlsx")
    return rs.evaluate("y", "s", data=folder / "a.xlsx")


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    segments = evaluated(tmp_path, ["C2:C3", "C4:C9"]).by("g")
    assert {name: segments[name].roc_auc for name in segments} == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    "cells", [{"E2": "#SPILL!"}, {"C3": "#CALC!"}, {"C3": "=A3"}, {"F9": "note"}, {"B1": "s "}]
)
def test_unused_cells_do_not_matter(tmp_path, cells):
    assert evaluated(tmp_path, **cells).roc_auc == 0.75


@pytest.mark.parametrize("place", ["Z1048576", "XFD20000", "XFD1000001"])
def test_a_far_cell_is_named(tmp_path, place):
    with pytest.raises(rs.InputError, match=f"as far as {place},"):
        evaluated(tmp_path, **{place: "note"})


def test_a_formula_without_a_result_is_refused(tmp_path):
    with pytest.raises(rs.InputError, match="never calculated, at row 3"):
        evaluated(tmp_path, B3="=A3/2")


def test_placeholder_zeros_are_told_from_results(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "idle", "calculated"])
        for row, label in enumerate([0, 1, 0], 1):
            sheet.write_row(row, 0, [label, f"=A{row + 1}"])
            sheet.write_formula(row, 2, f"=A{row + 1}", None, label)
    assert rs.evaluate("y", "calculated", data=path).roc_auc == 1
    with pytest.raises(rs.InputError, match="never calculated"):
        rs.evaluate("y", "idle", data=path)


def test_long_ids_stored_as_numbers_are_refused(tmp_path):
    with pytest.raises(rs.InputError, match=r"row 2 .* lost its last digits"):
        evaluated(tmp_path, C2=10**18 + 1).by("g")


def test_a_table_may_start_anywhere(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A400", "")
        for row, (label, score, _) in enumerate(ROWS[1:], 300):
            sheet.write_row(row, 2, [label, score, f"=C{row + 1}"])
        sheet.merge_range("F301:F304", "all")
    result = rs.evaluate("1", "2", data=rs.File(path, header=False))
    assert result.by("4")["all"].roc_auc == 0.75
    with pytest.raises(rs.InputError, match="never calculated, at row 301"):
        result.by("3")
