"""A guessed encoding gives the right names or a refusal."""

import pytest

import rarescore as rs


def evaluated(path, names, encoding, tail=b""):
    rows = "".join(f"{y},0.{y}5,{name}\n" for name in names for y in (0, 1))
    path.write_bytes(f"y,s,g\n{rows}".encode(encoding) + tail)
    return rs.evaluate("y", "s", data=path)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["payé", "impayé"]),
        ("cp1252", ["España", "Francia"]),
        ("cp1252", ["München", "Köln"]),
        ("cp1252", ["£5", "€ 10", "18–25"]),
        ("big5", ["好", "壞"]),
        ("big5", ["台北", "高雄", "台中"]),
        ("gbk", ["正常", "违约"]),
        ("gbk", ["北京", "上海", "深圳"]),
    ],
)
def test_ordinary_files_are_read(tmp_path, encoding, names):
    assert set(evaluated(tmp_path / "a.csv", names, encoding).by("g")) == set(names)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["好", "坏"]),
        ("cp932", ["東京", "大阪"]),
        ("cp949", ["서울", "부산"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1250", ["Łódź", "Brno"]),
    ],
)
def test_doubt_is_refused_only_in_a_column_that_is_used(tmp_path, encoding, names):
    result = evaluated(tmp_path / "a.csv", names, encoding)
    assert result.roc_auc == 1
    with pytest.raises(rs.InputError, match=f'"{names[0]}" with encoding="{encoding}"'):
        result.by("g")
    named = rs.evaluate("y", "s", data=rs.File(tmp_path / "a.csv", encoding=encoding))
    assert set(named.by("g")) == set(names)


def test_a_stray_byte_does_not_garble_utf8(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        "y,s,g,t\n1,2,Zürich,a\n0,1,Köln,caf".encode() + b"\xe9\n"
    )
    with pytest.raises(rs.InputError, match='"Zürich" with encoding="utf-8"'):
        rs.evaluate("y", "s", data=path).by("g")


@pytest.mark.parametrize("names", [["a"], ["台北", "高雄"]])
def test_late_bytes_that_do_not_fit_matter_only_where_used(tmp_path, names):
    tail = (b"0,0.05," + b"a" * 1000 + b"\n") * 9000 + b"0,0.05,caf\xe9\n"
    result = evaluated(tmp_path / "a.csv", names, "big5", tail=tail)
    assert result.n_negative == len(names) + 9001
    with pytest.raises(rs.InputError, match="encoding="):
        result.by("g")
