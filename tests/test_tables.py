import openpyxl
import pytest

from cropviewer.core.ears import Click, Prompt, Tie
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.layouts import read_layout, write_layout
from cropviewer.formats.prompts import read_prompts, read_ties
from tests.conftest import read_csv

CLEAN = "plot_id,x1,y1,x2,y2,width_m\n007,296622.013,4888238.1,296622.175,4888242.3,1.125\n"
PLOT = Plot("007", (296622.013, 4888238.1), (296622.175, 4888242.3), 1.125)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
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
    assert read_layout(saved(text)) == [PLOT]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive_excels_encodings(saved, encoding):
    [plot] = read_layout(saved(CLEAN.replace("007", "Côté-é"), encoding))
    assert plot.id == "Côté-é"


def test_odd_spaces_in_an_id_are_plain_spaces(saved):
    assert read_layout(saved(CLEAN.replace("007", "\xa0Bed\xa07 ")))[0].id == "Bed 7"


def test_a_workbook_reads_like_text(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Layout")
    for row in (["Title"], CLEAN.split()[0].split(","), [12, *PLOT.start, *PLOT.end, 1.125]):
        sheet.append(row)
    book.save(tmp_path / "layout.xlsx")
    assert read_layout(tmp_path / "layout.xlsx") == [Plot("12", PLOT.start, PLOT.end, 1.125)]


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
    assert read_layout(saved(CLEAN.replace("plot_id", "Entry")), "entry") == [PLOT]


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
    assert read_layout(tmp_path / "layout.csv") == plots
