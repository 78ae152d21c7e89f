from datetime import date, datetime
from functools import partial

import openpyxl
import pytest

from cropviewer.core.ears import Click, Prompt, Tie
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.plots import Plot
from cropviewer.formats import xlsx_out
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.dates import parse_date
from cropviewer.formats.field_maps import read_field_map
from cropviewer.formats.layouts import read_layout, write_layout
from cropviewer.formats.prompts import read_prompts, read_ties
from cropviewer.formats.survey_tables import SurveyEntry, read_survey_table
from cropviewer.formats.table_kinds import table_kind
from cropviewer.formats.xlsx_out import write_xlsx
from tests.conftest import read_csv
from tests.saving import save, save_workbook

CLEAN = "plot_id,x1,y1,x2,y2,width_m\n007,296622.013,4888238.1,296622.175,4888242.3,1.125\n"
PLOT = Plot("007", (296622.013, 4888238.1), (296622.175, 4888242.3), 1.125)


@pytest.fixture
def saved(tmp_path):
    return partial(save, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN + "Total,296622.013,4888238.1,296622.175,4888242.3,1.125\n",
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\r\n\r\n,,,\r\n"),
        CLEAN.upper().replace("PLOT_ID", "Plot Name").replace("WIDTH_M", "Width (m)"),
        "\ufeffTrial 7, north field\n\n" + CLEAN,
        CLEAN.replace("296622.013", '"296,622.013"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("4888238", "4.888.238"),
    ],
)
def test_a_layout_reads_the_same_however_it_was_saved(saved, text):
    assert read_layout(saved(text)).plots == [PLOT]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive_excels_encodings(saved, encoding):
    [plot] = read_layout(saved(CLEAN.replace("007", "Côté-é"), encoding)).plots
    assert plot.id == "Côté-é"


def test_odd_spaces_in_an_id_are_plain_spaces(saved):
    assert read_layout(saved(CLEAN.replace("007", "\xa0Bed\xa07 "))).plots[0].id == "Bed 7"


def test_a_workbook_reads_like_text(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Layout")
    for row in (["Title"], CLEAN.split()[0].split(","), [12, *PLOT.start, *PLOT.end, 1.125]):
        sheet.append(row)
    book.save(tmp_path / "layout.xlsx")
    assert read_layout(tmp_path / "layout.xlsx").plots == [Plot("12", PLOT.start, PLOT.end, 1.125)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + CLEAN.split()[1], "line 3: plot 007 appears twice"),
        (CLEAN.replace("width_m", "breadth"), "no column named width_m"),
        (CLEAN.replace("1.125", "wide"), "'wide', which is not a number"),
        (CLEAN.replace("1.125", "inf"), "not a number"),
        (CLEAN.replace("1.125", ""), "width_m is empty"),
        (CLEAN.replace("1.125", "0"), "0 m wide"),
        (CLEAN.replace("1.125", "1,125"), "more values than the header"),
        ("plot;x1;y1;x2;y2;width\nA;0;0;1,250;0;2\n", "fraction or thousands"),
        (CLEAN.split()[0], "no rows"),
        ("", "no column"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_layout(saved(text))


def test_the_id_column_can_be_named(saved):
    assert read_layout(saved(CLEAN.replace("plot_id", "Entry")), "entry").plots == [PLOT]


def test_prompts_group_by_capture_and_ear(saved):
    text = "Capture,Ear,X,Y,Include\na,2,5,6,1\na_color.png,2.0,7,8,FALSE\nb,1,1.5,2,yes\n"
    assert read_prompts(saved(text)) == {
        "a": {2: Prompt((Click(5, 6), Click(7, 8, include=False)))},
        "b": {1: Prompt((Click(1.5, 2),))},
    }


def test_a_capture_cannot_be_in_two_plots(saved):
    assert read_ties(saved("capture,plot\na,007\nb,\n")) == {"a": Tie("007")}
    with pytest.raises(InputError, match="line 3: a already has another plot"):
        read_ties(saved("capture,plot\na,1\na,2\n"))


def test_text_never_becomes_a_formula_and_unknown_stays_empty(tmp_path):
    rows = [{"id": text, "value": None} for text in ("=1+1", "@x", "-5", "007")]
    write_csv(tmp_path / "out.csv", ["id", "value", "n"], [*rows, {"n": -1.5}])
    written = read_csv(tmp_path / "out.csv")
    assert [row["id"] for row in written] == ["'=1+1", "'@x", "-5", "007", ""]
    assert {row["value"] for row in written} == {""}
    assert written[-1]["n"] == "-1.5"


def test_an_exported_layout_comes_back_unchanged(tmp_path):
    plots = [PLOT, Plot("=Ünï, 1", (-3.25, 1.125), (2.5, 1.125), 2)]
    write_layout(tmp_path / "layout.csv", plots)
    assert read_layout(tmp_path / "layout.csv").plots == plots


def test_a_workbooks_numbers_are_not_swayed_by_decimal_commas_typed_as_text(tmp_path):
    rows = [["plot", "x1", "y1", "x2", "y2", "width"], ["A", "0,5", 0, "4,5", 0, 1.125]]
    assert read_layout(save_workbook(tmp_path, rows)).plots == [
        Plot("A", (0.5, 0), (4.5, 0), 1.125)
    ]


def test_not_a_number_is_written_as_unknown(tmp_path):
    write_csv(tmp_path / "out.csv", ["a", "b"], [{"a": float("nan"), "b": 0.0}])
    assert read_csv(tmp_path / "out.csv") == [{"a": "", "b": "0.0"}]


def test_a_workbook_keeps_text_as_text_and_unknown_as_empty(tmp_path):
    texts = ["007", "=SUM(A1:A2)", "1e5", "http://example.org", "Côté", "<r>x</r>"]
    rows = [{"id": text, "=n": 1.5, "gap": float("nan")} for text in texts]
    write_xlsx(
        tmp_path / "out.xlsx", {"traits": (["id", "=n", "gap", "no"], rows), "b": (["x"], [])}
    )
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    sheet = book["traits"]
    assert (book.sheetnames, sheet.freeze_panes) == (["traits", "b"], "A2")
    assert list(sheet.values) == [("id", "=n", "gap", "no"), *((t, 1.5, None, None) for t in texts)]
    assert {cell.data_type for cell in (*sheet["A"], *sheet[1])} == {"s"}


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ((["a"], [{"a": 1}] * 4), "4 rows"),
        (([f"c{n}" for n in range(16_385)], []), "16,384 columns"),
        ((["a"], [{"a": "x" * 32_768}]), "32,767 characters"),
    ],
)
def test_what_excel_cannot_hold_is_refused(tmp_path, monkeypatch, sheet, cause):
    monkeypatch.setattr(xlsx_out, "MOST_ROWS", 4)
    with pytest.raises(InputError, match=cause):
        write_xlsx(tmp_path / "out.xlsx", {"traits": sheet})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        *("2024-06-23", "2024/6/23", "20240623", "23.06.2024", "23.6.24", "6/23/2024", "45466"),
        *("23 June 2024", "June 23, 2024", "23-Jun-24", "Sun, 23rd Jun 2024", "6/23/24 9:05 PM"),
        *("2024-06-23 23:50:00-0500", "2024-06-23T00:10:00Z", " 23. 6. 2024 "),
    ],
)
def test_a_date_reads_the_same_however_it_is_typed(text):
    assert parse_date(text) == date(2024, 6, 23)


@pytest.mark.parametrize("text", ["", "June 2024", "23 June", "2024", "31/02/2024", "14", "soon"])
def test_what_is_not_a_whole_date_is_refused(text):
    with pytest.raises(InputError, match="is not a date"):
        parse_date(text)


@pytest.mark.parametrize("text", ["01/02/2024", "24-06-23"])
def test_one_date_that_could_be_two_is_refused(text):
    with pytest.raises(InputError, match="could be .* or "):
        parse_date(text)


def surveys(*dates):
    return "file,date\n" + "".join(f"{n}.laz,{text}\n" for n, text in enumerate(dates))


@pytest.mark.parametrize(
    ("other", "meant"), [("23/03/2024", date(2024, 2, 1)), ("3/23/24", date(2024, 1, 2))]
)
def test_the_whole_column_tells_day_from_month(saved, other, meant):
    entries = read_survey_table(saved(surveys("01/02/2024", "", other)))
    assert [entry.date for entry in entries] == [meant, None, date(2024, 3, 23)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (surveys("2024-03-23", "01/02/2024"), "line 3: date is '01/02/2024', which could be 2 Jan"),
        (surveys("23/03/2024", "03/24/2024"), "line 3: .* another order"),
        (surveys("week 5"), "line 2: .* not a date"),
        ("file,day of flight\na.laz,2024-01-01\n", "no column named date"),
        ("file,date\na.laz,2024-01-01\na.laz,2024-01-02\n", "line 3: a.laz appears twice"),
        ("file,x,y\na.laz,1,2\n", "line 2: the tripod has no z"),
        ("file,z_units\na.laz,degrees\n", "line 2: z_units is 'degrees'"),
        ("file,crs\na.laz,my field\n", "line 2: 'my field' is not a known coordinate system"),
    ],
)
def test_a_bad_table_of_surveys_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_survey_table(saved(text))


def test_excels_dates_are_read_unless_it_swapped_day_and_month(tmp_path):
    rows = [["file", "date"], ["a", datetime(2024, 5, 3, 14)], ["b", "23/03/2024"]]
    with pytest.raises(InputError, match="line 2: .* swapped day and month"):
        read_survey_table(save_workbook(tmp_path, rows))
    entries = read_survey_table(save_workbook(tmp_path, [*rows, ["c", date(2024, 6, 20)]]))
    assert [str(entry.date) for entry in entries] == ["2024-05-03", "2024-03-23", "2024-06-20"]


def test_a_table_of_surveys_gives_tripods_and_units(saved):
    text = (
        "File;Date;X;Y;Z;Units;Z units;CRS\na b.laz;2024-06-01;0;-2;1,7;US feet;Metres;2263\n007\n"
    )
    assert read_survey_table(saved(text)) == [
        SurveyEntry("a b.laz", date(2024, 6, 1), (0, -2, 1.7), Units("us-ft", "m", "EPSG:2263")),
        SurveyEntry("007"),
    ]


MAP = "3,2,1\n4,5,6\n9,8,7\n"


@pytest.mark.parametrize(
    "text",
    [
        MAP,
        "\ufeff" + MAP.replace(",", ";").replace("\n", "\r"),
        "Field map, north field\n\n" + MAP,
        "Trial 7\nSown:,2024-04-01\n" + MAP + "\nSouth\n",
        ",,,,\n,3,2,1,\n,,,,\n,4,5,6,\n,9,8,7,\n",
        ",1,2,3\n1,3,2,1\n2,4,5,6\n3,9,8,7\n",
        "Range\\Row,A,B,C\n3,3,2,1\n2,4,5,6\n1,9,8,7\n",
        "3,3,2,1\n2,4,5,6\n1,9,8,7\n,1,2,3\n",
        '"","V1","V2","V3"\n"1",3,2,1\n"2",4,5,6\n"3",9,8,7\n',
        "Block I,3,2,1\nBlock I,4,5,6\nBlock II,9,8,7\n",
        "V1,V2,V3\n" + MAP,
        "0,1,2\n" + MAP,
        "Name:,Ann\n" + MAP.replace("\n", ".0\n"),
        "Range 1,3,2,1\nRange 2,4,5,6\nRange 3,9,8,7\n",
    ],
)
def test_a_field_map_reads_the_same_whatever_is_written_around_it(saved, text):
    assert read_field_map(saved(text)) == [["3", "2", "1"], ["4", "5", "6"], ["9", "8", "7"]]
    assert table_kind(saved(text)) == "field map"


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6",
        "1,4\n2,5\n3,6",
        ",1,2\n3,4,5\n6,7,8",
        "1,,\n2,3,4\n5,6,7",
        "1,2,3\n1,2,3\n4,5,6",
        "1,2,3\n101,102,103",
        "A1,A2,A3\nB1,B2,B3",
        "007,008,009",
        "1.0,1.1\n2.0,2.1",
        "border,border,border\nguard,007,fill\nborder,border,border",
        "Kharkof,Nekota\nNuplains,Roughrider",
        "Bed 1,Bed 2\nBed 3,Bed 4",
        "Kharkof,Nekota,Nuplains\n1,2,guard\n4,5,6\nKarl,Jagger,Scout",
    ],
)
def test_plots_are_never_taken_for_labels(saved, text):
    assert read_field_map(saved(text)) == [line.split(",") for line in text.split("\n")]
    assert table_kind(saved(text)) == "field map"


def test_places_with_no_plot_keep_their_place_in_a_field_map(saved, tmp_path):
    assert read_field_map(saved("NA,-\n1,\n2,3\n")) == [["", ""], ["1", ""], ["2", "3"]]
    book = save_workbook(tmp_path, [["plot", "yield"], [1, 2.5]], [[], [None, 14, "007"]])
    assert read_field_map(book) == [["14", "007"]]


@pytest.mark.parametrize(
    "text",
    [
        "Plot,H1,H2\n1,30,40\n2,31,41\n",
        "Trial 7\n\nCode;Yield\n1;4,5\n2;5,5\n",
        "plot_id,genotype\n",
        "Barcode,Variety\nab,Kharkof\ncd,Nekota\n",
    ],
)
def test_a_field_book_is_not_a_field_map(saved, text):
    assert table_kind(saved(text)) == "field book"
    with pytest.raises(InputError, match="not a field map"):
        read_field_map(saved(text))


def test_a_layout_that_lacks_a_column_is_still_a_layout(saved):
    assert table_kind(saved(CLEAN.replace("width_m", "breadth"))) == "layout"


def test_the_potato_trials_map_is_a_serpentine(real_data):
    lines = [[str(14 * line + place + 1) for place in range(14)] for line in range(9)]
    expected = [line if number % 2 else line[::-1] for number, line in enumerate(lines)]
    assert read_field_map(real_data / "trials/potato/fieldMap.csv") == expected


def test_real_tables_are_told_apart(real_data):
    others = {
        "fieldMap.csv": "field map",
        "potato_plot_endpoints.csv": "layout",
        "test_trial_plot_gps.xlsx": "layout",
    }
    found = [*real_data.glob("tables/*/*.*"), *real_data.glob("trials/potato/*.csv")]
    kinds = {path.name: table_kind(path) for path in found}
    assert kinds == dict.fromkeys(kinds, "field book") | others
