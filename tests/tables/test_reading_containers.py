"""The same table in many containers, and as a DataFrame."""

import io
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inoculum
from inoculum.common.errors import InputError
from inoculum.tables.censoring import censoring
from inoculum.tables.columns import find_column
from inoculum.tables.reading import as_table, read_table
from inoculum.tables.times import elapsed
from inoculum.tables.writing import table_csv, table_xlsx, write_table

ROWS = st.lists(
    st.tuples(
        st.sampled_from(["K12", "Müller", "wild type", "B 7°"]), st.integers(0, 99), st.integers(-9999, 9999)
    ),
    min_size=2,
    max_size=12,
)


def workbook(sheets, number_format=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"] if number_format else ():
            cell.number_format = number_format
    book.save(content)
    return io.BytesIO(content.getvalue())


@given(
    ROWS,
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252", "xlsx"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [["Trial 3"], []], [["Operator:", "JS"], ["Date:", "2024-03-14"]]]),
    st.sampled_from([[], [[], ["Checked by JS"]]]),
    st.integers(0, 2),
)
def test_any_form_reads_back(rows, marks, encoding, end, above, below, indent):
    cells = [[name, str(day), f"{od / 100:.2f}".replace(".", marks[1])] for name, day, od in rows]
    lines = [[""] * indent + line for line in (*above, ["strain", "day", "od"], *cells, *below)]
    text = end.join(marks[0].join(line) for line in lines)
    table = inoculum.read(workbook({"a": lines}) if encoding == "xlsx" else io.BytesIO(text.encode(encoding)))
    assert list(table.columns) == ["strain", "day", "od"]
    assert table.to_numpy().tolist() == [[name, day, od / 100] for name, day, od in rows]


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["", "", "1", "2,5", "a", "time", "A1", "A2", "Mean", "ND", "1:00", "h", "Rep1", "Rep2", "-"]
            ),
            max_size=5,
        ),
        max_size=7,
    )
)
def test_any_jumble_is_read_or_refused(lines):
    try:
        table = inoculum.read(io.BytesIO("\n".join(map(";".join, lines)).encode()))
    except inoculum.InputError:
        return
    assert table.columns.is_unique


@pytest.mark.parametrize("number_format", ["h:mm:ss", "[h]:mm:ss"])
def test_spreadsheet_times_pass_a_day(number_format):
    table = inoculum.read(workbook({"a": [["time", "od"], [0.5, 1], [1.25, 2], [2.5, 3]]}, number_format))
    assert table["time"].tolist() == [12, 30, 60]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_workbooks(program, tmp_path, suffix):
    (tmp_path / "a.xlsx").write_bytes(workbook({"a": [["day", "od"], [0, 0.5], [1, "<0,1"]]}).read())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        [program("soffice"), profile, "--headless", "--convert-to", suffix, "a.xlsx"],
        cwd=tmp_path,
        check=True,
    )
    assert table_csv(inoculum.read(tmp_path / f"a.{suffix}")) == "day,od,od_censored\n0,0.5,\n1,0.1,below\n"


@pytest.mark.parametrize(
    ("code", "numbers", "expected"),
    [
        ("0.0%", [0.05, 0.12345], [5, 12.345]),
        ("0%", [0.07, 1], [7, 100]),
        ('0" %"', [5, 12], [5, 12]),
        ("0000000", [104140, 5144572], ["0104140", "5144572"]),
    ],
)
def test_formatted_cells_read_as_they_are_shown(code, numbers, expected):
    book = workbook({"a": [["x", "od"], *([number, 1] for number in numbers)]}, code)
    assert inoculum.read(book, decimal="comma")["x"].tolist() == expected


def test_sheets_give_conditions_and_one_column_of_readings():
    rows = [["time", "Rep1", "Rep2"], [0, 1, 2], [1, 3, 4]]
    table = inoculum.read(
        workbook({"pH 7, 0": rows, "pH 6, 0": [[None, "OD600"], *rows], "pH5.5, 10mM": rows})
    )
    assert table["value"].tolist() == [1, 3, 2, 4] * 3
    assert table[["pH", "concentration"]][::4].to_numpy().tolist() == [[7, 0], [6, 0], [5.5, 10]]


def test_far_cell_is_refused_before_loading():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "od", 1
    book.save(content)
    with pytest.raises(inoculum.InputError, match="limit is 5,000"):
        inoculum.read(io.BytesIO(content.getvalue()))


def test_large_file_follows_the_same_rules():
    lines = ["run,time,od", *(f"Batch {row // 100},{row % 100},{row / 8}" for row in range(60_000))]
    lines[30_001] = "batch 300,0,3750.0"
    table = inoculum.read(io.BytesIO("\n".join(lines).encode()))
    assert table["run"].nunique() == 600
    assert np.array_equal(table["od"], np.arange(60_000) / 8)
    lines[30_001] = "Batch 300,0,37x"
    with pytest.raises(inoculum.InputError, match="cell C30002"):
        inoculum.read(io.BytesIO("\n".join(lines).encode()))


def test_frame_gets_the_cell_rules_and_is_left_alone():
    frame = pd.DataFrame({0: ["<10", "1,5", 3], "group": ["A b", "a b ", None], "ph": ["7", "7..1", "6"]})
    before = frame.copy()
    table = as_table(frame)
    assert table["0"].tolist() == [10, 1.5, 3]
    assert censoring(table, "0").tolist() == [-1, 0, 0]
    assert table["group"].nunique() == 1
    with pytest.raises(inoculum.InputError, match="data row 2"):
        find_column(table, "pH")
    pd.testing.assert_frame_equal(frame, before)
    assert not frame.attrs


def test_unknown_limit_is_asked_for():
    with pytest.raises(inoculum.InputError, match="--detection-limit"):
        censoring(as_table(pd.DataFrame({"cfu": ["ND", "20"]})), "cfu")


def test_own_flags_are_honoured_or_refused():
    table = pd.DataFrame({"cfu": [10, 50, 300], "cfu_censored": ["Below", None, ">"]})
    assert censoring(as_table(table), "cfu").tolist() == [-1, 0, 1]
    with pytest.raises(inoculum.InputError, match="below or above"):
        censoring(as_table(table.assign(cfu_censored=[True, False, True])), "cfu")


@given(st.lists(st.tuples(st.text('a, "\nµ') | st.none(), st.floats(), st.integers(-9, 9), st.booleans())))
def test_csv_is_what_pandas_writes(rows):
    table = pd.DataFrame(rows, columns=["a, b", "x", "n", "ok"]).assign(at=pd.Timestamp("2024-03-14 10:00"))
    table["x"] += 0.0
    assert table_csv(table) == table.to_csv(index=False, lineterminator="\n")


def test_dates_elapse_within_each_run():
    table = as_table(
        pd.DataFrame({"run": list("aabb"), "date": ["14.3.2024", "16.3.2024", "1.4.2024", "2.4.2024"]})
    )
    assert elapsed(table, "date", "run")[0].tolist() == [0, 2, 0, 1]
    assert elapsed(table, "date", "run", "hours")[0].tolist() == [0, 48, 0, 24]
    assert elapsed(pd.DataFrame({"time": [1]}), "time", unit="h")[1] is None


def test_text_stays_text_when_written(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "{=A1}", "-2+3", "+", "+/-"]
    table = pd.DataFrame({"=name": texts, "x": -1.5})
    assert table_csv(table).split()[:3] == ["'=name,x", "'=1+1,-1.5", "'@SUM(A1),-1.5"]
    assert inoculum.read(io.BytesIO(table_csv(table).encode()))["=name"].tolist() == texts
    sheet = openpyxl.load_workbook(io.BytesIO(table_xlsx(table))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    write_table(table, tmp_path / "a.csv")
    with pytest.raises(inoculum.InputError, match="overwritten"):
        write_table(inoculum.read(tmp_path / "a.csv"), tmp_path / "a.csv")


def test_cells_can_be_had_as_text():
    table = read_table(io.BytesIO(b"Key\n\ntaxon,ind,vp\na,<10,-\nb,90,\n"), as_text=True)
    assert table_csv(table) == "taxon,ind,vp\na,<10,-\nb,90,\n"


@pytest.mark.parametrize("name", ["report.html", "model.JSON"])
def test_a_table_never_replaces_a_report_or_a_model(tmp_path, name):
    (tmp_path / name).write_text("kept")
    with pytest.raises(InputError, match="saved as"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert (tmp_path / name).read_text() == "kept"


@pytest.mark.parametrize(
    "typed", [{"a": [1], "b": ["2.5"]}, [{"a": 1, "b": 2.5}], {"a": 1, "b": 2.5}, {"a": [1], "b": 2.5}]
)
def test_dicts_are_tables(typed):
    assert as_table(typed).to_dict("list") == {"a": [1], "b": [2.5]}


@pytest.mark.parametrize("typed", [{"a": [1, 2], "b": [1]}, ["a.csv", "b.csv"]])
def test_what_is_no_table_is_refused(typed):
    with pytest.raises(InputError, match="Give"):
        as_table(typed)


def test_a_move_to_utc_is_noted(tmp_path):
    def read(*stamps):
        (tmp_path / "log.csv").write_text("time,temperature\n" + "".join(f"{each},20\n" for each in stamps))
        return read_table(tmp_path / "log.csv")

    summer = "2026-03-29T10:00:00+02:00"
    for table, hour, noted in (
        (read(summer, "2026-03-29T11:00:00+02:00"), 10, False),
        (read(summer, "2026-10-29T10:00:00+01:00"), 8, True),
        (as_table(pd.DataFrame({"time": pd.to_datetime([summer])})), 8, True),
    ):
        assert (table["time"][0].hour, "UTC" in " ".join(table.attrs["notes"])) == (hour, noted)


@pytest.mark.parametrize(
    "text",
    [",urease,indole\nA,+,d\nB,-,85\nC,-,-\n", ",A,B,C\nurease,-,d,+\nindole,v,18,+\ncitrate,-,+,90\n"],
)
def test_a_key_without_a_corner_keeps_its_header_among_percentages(tmp_path, text):
    (tmp_path / "key.csv").write_text(text)
    assert table_csv(read_table(tmp_path / "key.csv", as_text=True)) == f"column A{text}"
