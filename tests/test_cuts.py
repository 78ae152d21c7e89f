import re
from contextlib import contextmanager
from datetime import date

import openpyxl
import pytest

from cropviewer.cli.cuts_options import DateOrder, cut_choices
from cropviewer.core.cuts import ChoiceError, CutChoices, Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.readings import Readings
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.table_kinds import table_kind
from cropviewer.project.biomass_edits import put_cuts
from cropviewer.project.store import Project
from tests.saving import save, save_workbook

MAY_3, MARCH_5, MARCH_23 = date(2021, 5, 3), date(2021, 3, 5), date(2021, 3, 23)


@pytest.fixture
def read(tmp_path):
    def reading(table, plot_ids=(), surveys=(), **choices):
        path = save(tmp_path, table) if isinstance(table, str) else save_workbook(tmp_path, table)
        return read_cuts(path, CutChoices(**choices), plot_ids, surveys)

    return reading


def values(cuts):
    return [round(row.value, 3) for row in cuts.readings.rows]


def dates(cuts):
    return [row.date for row in cuts.readings.rows]


def reasons(cuts):
    return [(one.line, one.reason) for one in cuts.readings.left_out]


def dated(*texts):
    return "plot;date;biomass_g_m2\n" + "".join(f"{n};{t};300\n" for n, t in enumerate(texts))


@contextmanager
def asks(choice, *words):
    with pytest.raises(ChoiceError) as raised:
        yield
    assert raised.value.choice == choice
    assert all(word in str(raised.value) for word in words), raised.value


def test_the_plots_ids_are_not_taken_for_weights(read):
    with asks("value_column", "holds the plots' IDs"):
        read("plot_id,biomass_g_m2\n7,412\n8,300\n", value_column="plot_id", unit="g/m2")


def test_a_clean_table_needs_no_option(read):
    cuts = read("plot_id,biomass_g_m2,date\n007,412.5,2021-05-03\n8,0,2021-05-03\n")
    assert [(r.line, r.plot_id, r.value, r.date) for r in cuts.readings.rows] == [
        (2, "007", 412.5, MAY_3),
        (3, "8", 0, MAY_3),
    ]
    assert (cuts.weight, cuts.name, reasons(cuts)) == ("", "table.csv", [])
    assert cuts.readings.notes == ("table.csv does not say whether its weights are dry or fresh.",)


@pytest.mark.parametrize(
    ("heading", "g_m2", "weight"),
    [
        ("Biomass (g/m²)", 50, ""),
        ("AGB g m-2", 50, ""),
        ("DW [g m⁻²]", 50, "dry"),
        ("dryweight_gm2", 50, "dry"),
        ("Fresh weight, grams per square metre", 50, "fresh"),
        ("Total.DM..t.ha.", 5000, "dry"),
        ("Biomass Yield (Mg ha-1)", 5000, ""),
        ("BiomassKgHa", 5, ""),
        ("biomass (kg DM/ha)", 5, "dry"),
        ("TM dt/ha", 500, "dry"),
        ("FW kg/m^2", 50_000, "fresh"),
        ("Biomass lb/ac", 5.604, ""),
        ("Biomass (tons/acre)", 11208.512, ""),
        ("Dry weight (g/0.5 m2)", 100, "dry"),
        ("DW (g/.25m2)", 200, "dry"),
        ("dw_g_0_5m2", 100, "dry"),
        ("DW in g per 50 x 50 cm", 200, "dry"),
        ("DW (g), 0,2 m² quadrat", 250, "dry"),
        ("DW (g/m2), 0.5 m2 quadrat", 50, "dry"),
        ("Dry weight per m2 (g)", 50, "dry"),
    ],
)
def test_a_heading_states_unit_and_weight(read, heading, g_m2, weight):
    cuts = read(f"Plot;{heading}\n1;50\n")
    assert (values(cuts), cuts.weight) == ([g_m2], weight)


def test_a_second_line_of_the_header_or_a_row_may_state_them(read):
    cuts = read("Trial 7\n\nPlot,DM,DM\n,%,t/ha\n1,22,4.5\n")
    assert (values(cuts), cuts.weight, reasons(cuts)) == ([450], "dry", [])
    merged = "Plot,Biomass (g/m2),\n,fresh,dry\n1,900,200\n"
    assert values(read(merged, weight="Dry")) == [200]
    assert values(read("plot,biomass,unit\n1,4.5,t/ha\n2,300,g/m2\n")) == [450, 300]
    assert values(read("plot,biomass\n1,4.5 t/ha\n2,300g/m2\n")) == [450, 300]
    both = "plot,state,biomass_g_m2\n1,fresh,900\n1,dry,200\n"
    with asks("weight", "both"):
        read(both)
    cuts = read(both, weight="dry")
    assert values(cuts) == [200] and "fresh weight" in dict(reasons(cuts))[2]
    assert read("plot,water,biomass_g_m2\n1,dry,200\n2,wet,300\n").weight == ""


def test_a_unit_is_never_guessed_nor_overruled(read):
    with asks("unit", "--unit", "Biomass"):
        read("plot,Biomass\n1,450\n")
    assert values(read("plot,Biomass\n1,450\n", unit="KG/HA")) == [45]
    assert values(read("plot,Biomass (Mg/ha)\n1,4\n", unit="t ha-1")) == [400]
    with asks("unit", "t/ha", "kg/ha"):
        read("plot,Biomass (t/ha)\n1,4\n", unit="kg/ha")
    with asks("unit", "is in g, not g/m2", "--cut-area"):
        read("plot,Biomass (g)\n1,400\n", unit="g/m2")
    with asks("weight", "dry", "fresh"):
        read("plot,DW g/m2\n1,400\n", weight="fresh")
    with pytest.raises(InputError, match="factor in its unit"):
        read("plot,DM (1000 kg/ha)\n1,4\n", value_column="DM (1000 kg/ha)")
    for choices in {"unit": "bushels"}, {"unit": "t/ac"}, {"weight": "damp"}, {"area_m2": 0}:
        with pytest.raises(InputError, match="not|could be"):
            read("plot,Biomass\n1,450\n", **choices)


def test_grams_need_the_area_of_the_cut(read):
    with asks("area_m2", "--cut-area"):
        read("plot,plot area (m2),leaf area (m2),DW (g)\n1,12,0.4,100\n")
    cuts = read("plot,DW (kg)\n1,0.1\n", area_m2=0.25)
    assert (values(cuts), cuts.area_m2) == ([400], 0.25)
    listed = "plot,Quadrat area (cm2),DW (g)\n1,2500,100\n2,5000,100\n3,,100\n"
    cuts = read(listed)
    assert (values(cuts), cuts.area_m2, [line for line, _ in reasons(cuts)]) == (
        [400, 200],
        None,
        [4],
    )
    with asks("area_m2", "0.25", "0.5"):
        read(listed, area_m2=0.5)
    with asks("area_m2", "0.5 m2, not 1 m2"):
        read("plot,DW (g/0.5 m2)\n1,100\n", area_m2=1)
    with asks("area_m2", "which unit area"):
        read("plot,area,DW (g)\n1,0.5,100\n")
    for heading in "DW (g/plant)", "DW per plant (g)", "DW g plant-1":
        with asks("area_m2", "each plant"):
            read(f"plot,area_m2,{heading}\n1,0.5,100\n")
    cuts = read("plot,area_m2,biomass_g_m2\n1,12,100\n")
    assert (values(cuts), cuts.area_m2) == ([100], None)


@pytest.mark.parametrize(
    "others",
    ["leaf DW (g/m2)", "Grain yield (t/ha)", "dry matter %", "DM (g/kg)", "Root biomass", "DM"],
)
def test_the_whole_crops_column_is_told_from_others(read, others):
    assert values(read(f"plot,{others},Total DW (g/m2)\n1,30,400\n")) == [400]


def test_other_columns_are_named_and_asked_about(read):
    both = "plot,FW (g/m2),DW (g/m2),DM %\n1,900,200,22\n"
    with asks("value_column", "FW (g/m2) or DW (g/m2).", "--weight"):
        read(both)
    assert values(read(both, weight="fresh")) == [900]
    assert values(read(both, value_column="dw")) == [200]
    with asks("value_column", "share"):
        read(both, value_column="DM %")
    with asks("value_column", "no column named AGB"):
        read(both, value_column="AGB")
    with asks("value_column", "leaf DW (g/m2), stem DW (g/m2)"):
        read("plot,leaf DW (g/m2),stem DW (g/m2)\n1,90,200\n")
    with asks("value_column", "DM", "Yield (t/ha)"):
        read("plot,DM,Yield (t/ha)\n1,22,40\n")


def test_the_plots_column_is_found_by_the_layout_or_asked_about(read):
    table = "Rep,Field unit,biomass_g_m2\n1,A1,300\n1,A2,400\n"
    with asks("id_column", "--cut-id-column", "Field unit"):
        read(table)
    for cuts in read(table, ["A1", "A2", "A3"]), read(table, id_column="field unit"):
        assert [row.plot_id for row in cuts.readings.rows] == ["A1", "A2"]


def test_every_row_that_is_left_out_is_listed(read):
    cuts = read(
        "plot,sample,date,biomass_g_m2\n1,1,2021-05-03,300\n,,,\n2,1,2021-05-03,-9\n"
        "3,1,2021-05-03,#VALUE!\n4,1,2021-05-03,N/A\n5,1,2021-05-03,\n,1,2021-05-03,310\n"
        "6,1,2021-02-30,320\n1,mean,2021-05-03,300\nplot,sample,date,biomass_g_m2\n"
        "Max,1,2021-05-03,330\nBlock 1 mean,,,315\nTotal,,,630\n",
        plot_ids=["1", "Max"],
    )
    assert values(cuts) == [300, 330]
    expected = {
        4: "negative", 5: "#VALUE!", 6: "N/A", 7: "empty", 8: "no plot", 9: "2021-02-30",
        10: "sums up", 11: "header", 13: "sums up", 14: "sums up",
    }  # fmt: skip
    assert [line for line, _ in reasons(cuts)] == list(expected)
    assert all(expected[line] in reason for line, reason in reasons(cuts))
    with pytest.raises(InputError, match="No row .* Line 2: .*negative"):
        read("plot,biomass_g_m2\n1,-999\n")


def test_numbers_are_read_as_typed_or_not_at_all(read):
    assert values(read("plot;DM kg/ha\n1;1.234,5\n2;2.345\n3;3 456\n")) == [123.45, 234.5, 345.6]
    assert values(read("plot;DM t/ha\n1;1,234\n2;2,5\n")) == [123.4, 250]
    assert values(read("plot,DM t/ha\n1,1.234\n2,2\n")) == [123.4, 200]
    for doubtful in "1,234", "1.234":
        with pytest.raises(InputError, match="line 3: .*fraction or thousands"):
            read(f"plot;DM g/m2\n1;856\n2;{doubtful}\n")


def test_weights_that_do_not_suit_their_unit_are_pointed_out(read):
    def notes(unit, *weights):
        table = "plot,DW\n" + "".join(f"{n},{w}\n" for n, w in enumerate(weights))
        return " ".join(read(table, unit=unit).readings.notes)

    assert notes("g/m2", 400, 450, 500) == ""
    assert re.search("t/ha.*45,000 g/m2.*unit may be wrong", notes("t/ha", 400, 450, 500))
    assert "unit is wrong" in notes("g/m2", 4, 4.5, 5)
    assert "Check line 4" in notes("g/m2", 400, 450, 5000)
    with asks("unit", "no crop reaches"):
        notes("t/ha", 4000, 4500, 5000)


def test_rows_that_are_not_repeats_are_never_averaged(read):
    organs = "plot,organ,DW g/m2\n1,leaf,100\n1,stem,200\n"
    assert values(read(organs + "1,Total,300\n")) == [300]
    for table, cause in (
        (organs, "only a total"),
        ("plot,species,DW g/m2\n1,oat,100\n1,pea,200\n", "another species"),
        ("plot,stage,DW g/m2\n1,V6,100\n1,R1,800\n", "another stage"),
        ("May\nplot,DW g/m2\n1,100\nJuly\nplot,DW g/m2\n1,800\n", "another header"),
        ("plot,DW g/m2\n1,100\n\nplot,DW t/ha,notes\n2,8,\n", "two different headers"),
    ):
        with pytest.raises(InputError, match=cause):
            read(table)
    cuts = read("plot,sample,DW g/m2\n1,a,100\n1,b,120\n")
    assert values(cuts) == [100, 120] and "averaged" in cuts.readings.notes[0]


def test_dates_in_mixed_spellings_are_read(read):
    texts = "23.03.2021", "03.05.21", "2021-05-03", "3 May 2021", "May 3, 2021", "44319", "3/23/21"
    assert dates(read(dated(*texts, ""))) == [MARCH_23, *[MAY_3] * 5, MARCH_23, None]


@pytest.mark.parametrize("others", [(), ("23.03.2021",), ("23/03/2021", "03/23/2021")])
def test_a_date_that_no_row_settles_is_asked_about(read, others):
    table = dated("03/05/2021", *others)
    with asks("day_first", "03/05/2021 could be 5 March 2021 or 3 May 2021", "--dates"):
        read(table, surveys=[MAY_3])
    assert dates(read(table, day_first=True)) == [MAY_3, *[MARCH_23] * len(others)]
    assert dates(read(table, day_first=False)) == [MARCH_5, *[MARCH_23] * len(others)]


def test_the_tables_own_order_of_day_and_month_is_not_overruled(read):
    with asks("day_first", "23/03/2021", "month-first"):
        read(dated("03/05/2021", "23/03/2021"), day_first=False)
    assert dates(read("plot,Date (mm/dd/yyyy),biomass_g_m2\n1,03/05/2021,300\n")) == [MARCH_5]


def test_dates_that_excel_may_have_swapped_are_asked_about(read):
    rows = [["plot", "date", "DM t/ha"], [1, "23/03/2021", 1], [1, MARCH_5, 4]]
    with asks("swapped", "5 March 2021 may be 3 May 2021", "--dates swapped"):
        read(rows)
    assert dates(read(rows, swapped=True)) == [MARCH_23, MAY_3]
    assert dates(read(rows, swapped=False)) == [MARCH_23, MARCH_5]
    assert dates(read([*rows, [2, MARCH_23, 1]])) == [MARCH_23, MARCH_5, MARCH_23]


def test_a_missing_year_comes_from_the_surveys_if_only_one_fits(read):
    table, season = dated("20-Dec", "25-Jan", "28.01.", "1 Aug"), [date(2023, 1, 25), None]
    cuts = read(table, surveys=season)
    assert dates(cuts) == [date(2022, 12, 20), date(2023, 1, 25), date(2023, 1, 28)]
    assert "no year" in dict(reasons(cuts))[5]
    for surveys in [], [*season, date(2024, 1, 26)]:
        with asks("year", "20-Dec", "--year"):
            read(table, surveys=surveys)
    assert dates(read(dated("03-May", "29-Feb"), year=2021)) == [MAY_3]


def test_the_column_of_dates_is_the_cuts_own(read):
    table = "plot,{},{},biomass_g_m2\n1,2021-03-23,2021-05-03,300\n".format
    assert dates(read(table("Sowing date", "Date of cut"))) == [MAY_3]
    assert dates(read(table("Sowing date", "Emerged"))) == [None]
    for names in ("cut date", "harvest date"), ("Sown", "When"):
        with asks("date_column", names[1], "--date-column"):
            read(table(*names))
        assert dates(read(table(*names), date_column=names[1])) == [MAY_3]
        assert dates(read(table(*names), date_column="")) == [None]


@pytest.mark.parametrize(
    "header",
    [
        "plot,DM 23.03.2021 (t/ha),DM 03.05.2021 (t/ha)",
        "plot,dm_t_ha_2021_03_23,dm_t_ha_2021_05_03",
        "Dry biomass in t/ha\n\nPlot,23-Mar,03-May",
        "Plot,Dry weight (t/ha),\n,23 March 2021,3 May 2021",
        "Plot,2021-03-23,2021-05-03\n,t DM/ha,t DM/ha",
    ],
)
def test_a_wide_table_has_a_column_for_each_date(read, header):
    cuts = read(f"{header}\n1,1.5,4\n2,,5\n", surveys=[MAY_3])
    assert [(r.plot_id, r.value, r.date) for r in cuts.readings.rows] == [
        ("1", 150, MARCH_23),
        ("1", 400, MAY_3),
        ("2", 500, MAY_3),
    ]
    assert cuts.weight == "dry" and [line for line, _ in reasons(cuts)] == [header.count("\n") + 3]


def test_a_wide_workbook_may_hold_several_traits(read):
    top = [None, "Height (cm)", None, "FW (g/m2)", None, "DW (g/m2)"]
    rows = [top, ["Plot", *[MARCH_23, MAY_3] * 3], [1, 20, 60, 500, 2000, 100, 400]]
    with asks("value_column", "FW (g/m2) by date or DW (g/m2) by date."):
        read(rows)
    cuts = read(rows, value_column="DW")
    assert (values(cuts), dates(cuts)) == ([100, 400], [MARCH_23, MAY_3])
    with asks("unit", "--unit"):
        read([["N at 120 kg/ha"], ["Plot", MARCH_23, MAY_3], [1, 100, 400]])


def test_one_of_several_sheets_is_asked_for(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in {
        "Design": [["plot", "variety"], [1, "Rajina"]],
        "2021-03-23": [["plot", "DW g/m2"], [1, 100]],
        "2021-05-03": [["plot", "DW g/m2"], [1, 400]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "cuts.xlsx")
    with asks("sheet", "one of: 2021-03-23, 2021-05-03."):
        read_cuts(path)
    first, second = (read_cuts(path, CutChoices(sheet=str(day))) for day in (MARCH_23, MAY_3))
    assert (first.name, values(first), dates(first)) == ("cuts.xlsx", [100], [MARCH_23])
    assert (second.name, values(second), dates(second)) == (
        "cuts.xlsx (2021-05-03)",
        [400],
        [MAY_3],
    )


def test_each_option_reaches_its_choice():
    same = {"value_column": "DW", "unit": "g", "weight": "dry", "date_column": "Day"}
    same |= {"year": 2021, "sheet": "May"}
    for order, meant in zip(DateOrder, ["day_first"] * 2 + ["swapped"] * 2, strict=True):
        given = same | {"cut_area": 0.5, "cut_id_column": "Unit", "dates": order}
        answer = {meant: order in ("day-first", "swapped")}
        assert cut_choices(**given) == CutChoices(area_m2=0.5, id_column="Unit", **same, **answer)


@pytest.mark.parametrize(
    ("header", "is_cuts"),
    [
        ("plot_id,rep,biomass_g_m2", True),
        ("plot,genotype,date,DM (t/ha)", True),
        ("plot,DW 25-Jan,DW 03-Feb", True),
        ("plot,genotype,biomass", False),
        ("plot,date,Yield (t/ha)", False),
    ],
)
def test_a_dropped_field_book_is_told_from_cuts(tmp_path, header, is_cuts):
    path = save(tmp_path, f"{header}\n" + ",".join("1" * len(header.split(","))))
    assert table_kind(path, with_cuts=True) == ("table of cuts" if is_cuts else "field book")


def test_fresh_and_dry_cuts_are_not_pooled():
    project = Project.blank()
    project.apply(put_cuts(project, Cuts(Readings("may.csv", ()), "dry")).changes)
    with pytest.raises(InputError, match="july.csv holds fresh .* may.csv.* dry"):
        put_cuts(project, Cuts(Readings("july.csv", ()), "fresh"))
    project.apply(put_cuts(project, Cuts(Readings("may.csv", ()), "fresh")).changes)
    assert [cuts.weight for cuts in project.cuts.values()] == ["fresh"]
    project.close()


def test_a_real_workbook_needs_only_to_be_told_dry_or_fresh(real_data):
    [path] = (real_data / "tables/wheat-biomass").glob("*.xlsx")
    with asks("value_column", "Total FM (t/ha) or Total DM (t/ha)."):
        read_cuts(path)
    cuts = read_cuts(path, CutChoices(weight="dry"))
    rows = cuts.readings.rows
    assert (len(rows), len({r.plot_id for r in rows}), len(set(dates(cuts)))) == (84, 12, 10)
    assert [line for line, _ in reasons(cuts)] == [11]
    assert dates(cuts) == sorted(dates(cuts)) and rows[-1].date == date(2021, 8, 6)
    sheet = openpyxl.load_workbook(path, data_only=True).active
    assert values(cuts) == pytest.approx([100 * sheet[f"N{r.line}"].value for r in rows], abs=1e-3)
    assert table_kind(path, with_cuts=True) == "table of cuts"


@pytest.mark.parametrize(("unit", "g_m2"), [("g/m2", 1), ("kg/ha", 0.1), ("t/ha", 100)])
def test_a_real_field_books_yield_can_stand_in_for_cuts(real_data, unit, g_m2):
    path = real_data / "trials/potato/fieldData.csv"
    cuts = read_cuts(path, CutChoices("Yield", unit))
    typed = [float(line.split(",")[7]) * g_m2 for line in path.read_text().splitlines()[1:]]
    assert len(typed) == 126 and values(cuts) == pytest.approx(typed, abs=1e-3)
    assert cuts.weight == "" and table_kind(path, with_cuts=True) == "field book"
