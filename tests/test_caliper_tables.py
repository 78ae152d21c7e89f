import pytest

from cropviewer.core.checks import CaliperRow
from cropviewer.core.ears import Tie
from cropviewer.core.errors import InputError
from cropviewer.formats.calipers import NoUnitError, read_calipers
from cropviewer.formats.table_kinds import table_kind
from cropviewer.formats.xlsx_out import write_xlsx
from cropviewer.workflows.checks import Checks
from tests.readings import view


@pytest.mark.parametrize(
    "text",
    [
        "capture,ear,length_mm,width_mm\na,1,190.5,50.8",
        "Harvest 2026\n\nImage;Ear no;Ear length (cm);Diameter [mm]\na_color.png;1;19,05;50,8\n",
        'photo\tear\tLength (in)\t"Width ("")"\tnotes\na\t1.0\t7.5\t2\tgood',
        "capture,ear,length in cm,ear diameter in inches\na,1,19.05,2",
        "capture,ear,length,width,units\na,1,19.05,5.08,cm",
        "capture,ear,length,width\n,,cm,mm\na,1,19.05,50.8",
        "capture,ear,length,width\na,1,19.05 cm,50.8mm",
        "capture,ear,length_mm,width1_mm,width2_mm\na,1,190.5,50,51.6",
        "capture,ear,length_mm,width_mm\na,1,190,\nA,1,191,50.8",
        "capture,ear,length_mm,length_low_mm,caliper_length_mm,caliper_width_mm\na,1,7,6,190.5,50.8",
    ],
)
def test_readings_as_people_keep_them(typed, text):
    checks = Checks([view("a")], read_calipers(typed(text)))
    row = checks.row(checks.views[0])
    assert (row["caliper_length_mm"], row["caliper_width_mm"], checks.left_out) == (190.5, 50.8, [])
    assert table_kind(typed(text), with_ears=True) == "table of caliper readings"


def test_a_workbook_names_ears_by_plot_and_plant(tmp_path):
    row = {"Plot": 7, "Plant": 3, "Length (cm)": 19.05}
    write_xlsx(tmp_path / "ears.xlsx", {"Notes": (["by"], [{"by": "me"}]), "Ears": ([*row], [row])})
    views = [view(name, tie=Tie("007", plant)) for name, plant in ("a3", "b3", "c4")]
    checks = Checks(views, read_calipers(tmp_path / "ears.xlsx"))
    assert [checks.row(one).get("caliper_length_mm") for one in views] == [190.5, 190.5, None]
    assert checks.comparisons[checks.groups[0]]["length"].ears == 1
    assert table_kind(tmp_path / "ears.xlsx") == "field book"


def test_a_column_of_sizes_that_is_not_read_is_named(typed):
    header = "capture,ear width mm,cob width mm,mean width mm,length with shank cm"
    found = read_calipers(typed(f"Harvest\n{header}\na,50,28,49,22"))
    assert found.rows == (CaliperRow(3, "a", width_m=(0.05,)),)
    assert [one.line for one in found.left_out] == [2] * 3
    assert "length with shank cm" in found.left_out[-1].reason


def test_a_unit_is_never_guessed(typed):
    path = typed("capture,length,width_mm\na,19,50")
    with pytest.raises(NoUnitError, match="which unit length is in"):
        read_calipers(path)
    [row] = read_calipers(path, "cm").rows
    assert (*row.length_m, *row.width_m) == pytest.approx((0.19, 0.05))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plot,plant,leaf_length_cm\n1,1,80", "no header for caliper"),
        ("capture,ruler length cm,caliper length mm\na,19,191", "two kinds of length"),
        ("capture,length,unit\na,1,ft", "unit is 'ft'"),
        ("capture,length_mm\na,", "no caliper readings"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(typed, text, cause):
    with pytest.raises(InputError, match=cause):
        read_calipers(typed(text))
