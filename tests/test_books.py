from datetime import date

import pytest
from pydantic import TypeAdapter

from cropviewer.core.books import FieldBook, Match, match_book
from cropviewer.core.errors import InputError
from cropviewer.formats.books import read_field_book
from cropviewer.formats.id_columns import IdColumnError
from tests.saving import save, save_workbook

CLEAN = "Plot,Genotype,Block,Seed lot,Yield\n1,Kharkof,1,007,4.25\n2,Nekota,2,12,NA\n3,14,2,,5\n"
VALUES = {
    "1": {"Genotype": "Kharkof", "Block": 1, "Seed lot": "007", "Yield": 4.25},
    "2": {"Genotype": "Nekota", "Block": 2, "Seed lot": "12", "Yield": None},
    "3": {"Genotype": "14", "Block": 2, "Seed lot": None, "Yield": 5.0},
}
SEASON = """plot,date,variety,height,stand
1,2024-05-01,A,10,40
1,2024-05-01,A,14,
1,2024-05-11,A,30,
2,2024-05-01,B,8,38
2,2024-05-11,,,
2,2024-06-20,B,70,
"""


@pytest.fixture
def read(tmp_path):
    return lambda text, ids="123", column=None: read_field_book(
        save(tmp_path, text), [*ids], column
    )


def everything(book, day=None):
    return {plot: book.values(plot, day) for plot in book.ids}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,  # Excel's mark hid the first column from Breedbase
        CLEAN.replace("\n", "\n,,,,\n\n"),  # Field Book took blank rows for repeated IDs
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("NA", "#VALUE!"),
        CLEAN.replace("NA", "n.a."),
        CLEAN.replace("007", '="007"'),
        "Trial 7, north\nName:,Ann\n\n" + CLEAN,
        CLEAN + CLEAN,
        CLEAN + CLEAN.splitlines()[1],
    ],
)
def test_a_book_reads_the_same_however_it_was_saved(read, text):
    book = read(text)
    assert repr(everything(book)) == repr(VALUES)  # 1 is not 1.0
    assert (book.id_column, book.numeric_columns, book.notes) == ("Plot", ("Block", "Yield"), ())


def test_a_book_comes_back_from_json_with_its_types(read):
    adapter = TypeAdapter(FieldBook)
    for book in (read(CLEAN), read(SEASON)):
        assert repr(adapter.validate_json(adapter.dump_json(book))) == repr(book)


def test_the_sheet_with_the_plots_is_read_and_merged_cells_fill_their_rows(tmp_path):
    about = [["name", "meaning"], ["block", "the replicate"]]
    data = [["block", "plot", "yield"], ["I", 1, 4.5], [None, 2, "5,5"]]
    book = read_field_book(save_workbook(tmp_path, about, data, merged=["A2:A3"]), ["1", "2"])
    assert everything(book) == {
        "1": {"block": "I", "yield": 4.5},
        "2": {"block": "I", "yield": 5.5},
    }


def test_what_did_not_match_is_listed(read):
    book = read(CLEAN, "324")
    assert match_book(book, ["3", "2", "4"]) == Match(("3", "2"), ("1",), ("4",))
    assert book.values("4", None) == dict.fromkeys(VALUES["1"])


@pytest.mark.parametrize(
    ("text", "ids", "column"),
    [
        # Field Book once exported entry numbers as the unique ID.
        ("plot_id,plot,v\n1,101,a\n2,102,b\n1,201,c\n", ["101", "102", "201"], "plot"),
        ("unique_id,plot_name,v\n1,1,a\n2,2,b\n1,3,c\n", "123", "plot_name"),
        ("plot_id,barcode,v\n1,x7,a\n2,x8,b\n", ["x7", "x8"], "barcode"),
        ("Row,Block,ID,Plot\n1,1,1,3\n2,2,2,1\n3,3,3,2\n", "123", "Plot"),
        ("Row,Unit,Block\n1,3,1\n2,1,2\n3,2,3\n", "123", "Unit"),
        ("Row,Plot\n1,1\n2,2\n3,9\n", "123", "Plot"),
        ("Plot,v\n8,a\n9,b\n", "123", "Plot"),
    ],
)
def test_the_id_column_is_the_one_that_names_the_plots(read, text, ids, column):
    assert read(text, ids).id_column == column


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Row,Entry,v\n1,2,a\n2,3,b\n3,1,c\n", ("Row", "Entry", "v")),
        ("plot_id,plot\n1,2\n2,3\n3,1\n", ("plot_id", "plot")),
        ("Plot,Block\n101,1\n201,2\n301,3\n", ("Block", "Plot")),
    ],
)
def test_the_user_picks_the_id_column_when_a_match_may_be_chance(read, text, choices):
    with pytest.raises(IdColumnError) as raised:
        read(text)
    assert raised.value.choices == choices
    assert read(text, column=choices[1].upper()).id_column == choices[1]


def test_ids_that_a_spreadsheet_changed_match_only_one_to_one(read):
    book = read("plot,v\n7,a\nb1,b\n8,c\n9,d\n09,e\n", ["007", "B1", "08", "008", "09"])
    assert book.ids == ("007", "B1", "8", "9", "09")
    assert "such as 7 for plot 007" in book.notes[0]


@pytest.mark.parametrize(
    ("day", "heights"),
    [
        (date(2024, 5, 2), [12, 8]),
        (date(2024, 5, 8), [30, 8]),
        (date(2024, 5, 18), [30, None]),
        (date(2024, 5, 19), [None, None]),
        (date(2024, 6, 13), [None, 70]),
        (None, [None, None]),
    ],
)
def test_a_survey_gets_the_nearest_reading_within_a_week(read, day, heights):
    assert everything(read(SEASON), day) == {
        "1": {"variety": "A", "height": heights[0], "stand": 40},
        "2": {"variety": "B", "height": heights[1], "stand": 38},
    }


def test_a_cut_in_may_is_not_the_biomass_of_july(read):
    book = read("plot,block,date,biomass\n1,1,2024-05-01,100\n2,1,2024-07-01,900\n")
    july = everything(book, date(2024, 7, 2)).values()
    assert [(plot["block"], plot["biomass"]) for plot in july] == [(1, None), (1, 900)]
    harvest = read("plot,date,yield\n1,2024-09-01,5\n2,2024-09-03,6\n")
    assert harvest.values("2", date(2024, 7, 2))["yield"] == 6


def test_counts_and_years_may_change_with_the_date(read):
    book = read("plot,year,date,ear number\n1,2023,2023-07-01,1\n1,2024,2024-07-01,2\n")
    assert book.values("1", date(2024, 7, 2)) == {"year": 2024, "ear number": 2}


def test_the_long_form_is_pivoted(read):
    book = read(
        "plot_id,rep,trait,value,timestamp,person,number\n"
        "1,1,height,10,2024-05-01 09:00:00-0500,ann,1\n"
        "1,1,height,20,2024-05-01 09:01:00-0500,bo,2\n"
        "1,1,height,50,2024-06-01 09:00:00-0500,ann,3\n"
        "1,1,colour,red,2024-06-01 09:00:00-0500,ann,1\n"
    )
    assert book.values("1", date(2024, 5, 1)) == {"rep": 1, "height": 15, "colour": "red"}
    assert book.values("1", date(2024, 6, 1))["height"] == 50


@pytest.mark.parametrize(
    "text",
    [
        "plot,v,height\n1,A,10\n1,A,13\n2,B,20\n2,B,20\n",
        "Name:,Ann,7\nplot,v,height\n1,A,10\n1,A,13\n2,B,20\n",
        "plot,date,v,height\n1,1/2/24,A,10\n1,1/2/24,A,13\n2,1/2/24,B,20\n",
        "plot,plant,v,height\n1,1,A,10\n1,2,,13\n2,1,B,20\n",
    ],
)
def test_subsamples_are_averaged(read, text):
    book = read(text)
    assert everything(book) == {"1": {"v": "A", "height": 11.5}, "2": {"v": "B", "height": 20}}
    assert "averaged" in book.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plot,y\n1,5\n2,6\n3,7\n2,8\n", "line 5: plot 2 has y 8 here, but 6 on line 3"),
        ("plot,block,y\n1,1,5\n2,1,6\n1,2,7\n2,2,8\n", "line 4: plot 1 has block 2"),
        ("plot,Year,y\n1,2023,5\n1,2024,7\n", "plot 1 has Year 2024"),
        (SEASON.replace("2024-05-11,A", "2024-05-11,C"), "line 4: plot 1 has variety C"),
        (SEASON.replace("2024-06-20", ""), "line 7: height has no date"),
        (SEASON.replace("2024-06-20", "06/07/2024"), "line 7: date is '06/07/2024'"),
        ("plot;y\n1;1,250\n2;3\n", "line 2: y is '1,250', which could be a fraction or thousands"),
        ("1,2,3\n4,5,6\n", "no header"),
        ("plot,y\n", "no header with rows"),
    ],
)
def test_a_book_that_could_mislead_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_what_was_left_out_or_kept_as_text_is_said(read):
    book = read("plot,y\n1,5\n2,6\n,7\n3,dead\n4,8\n5,9\n")
    assert book.notes == (
        "Rows with no plot ID were left out: 1, from line 4.",
        "y is kept as text, since line 5 holds 'dead'.",
    )


def test_the_potato_trials_book(real_data):
    ids = [str(number) for number in range(1, 127)]
    book = read_field_book(real_data / "trials/potato/fieldData.csv", ids)
    assert (book.id_column, match_book(book, ids)) == ("Plot", Match(tuple(ids), (), ()))
    assert book.numeric_columns == book.columns
    assert book.values("2", None)["Height"] == 14.5


@pytest.mark.parametrize("suffix", ["xls", "xlsx"])
def test_breedbases_designs_join_by_name_or_by_number(real_data, suffix):
    path = real_data / f"tables/breedbase/T100_trial_layout.{suffix}"
    for plot, column in (("T100_plot_03", "plot_name"), ("3", "plot_number")):
        book = read_field_book(path, [plot])
        assert (book.id_column, len(book.ids)) == (column, 8)
        assert book.values(plot, None)["accession_name"] == "test_accession2"


def test_breedbases_design_with_an_unnamed_value_is_refused(real_data):
    with pytest.raises(InputError, match=r"line 2 has more values .*\(25 for 24\)"):
        read_field_book(real_data / "tables/breedbase/demo_multiple_trial_design.csv", ["1"])


def test_field_books_long_export(real_data):
    path = real_data / "tables/breedbase/fieldbook_phenotype_file.csv"
    book = read_field_book(path, ["test_trial21", "test_trial26"])
    traits = "dry matter content|CO_334:0000092", "dry yield|CO_334:0000014"
    assert (book.id_column, len(book.ids)) == ("plot_name", 15)
    assert [book.values("test_trial26", None)[trait] for trait in traits] == [None, 0]


@pytest.mark.parametrize("name", ["field_sample.csv", "rtk_sample.csv"])
def test_field_books_import_files(real_data, name):
    for plot in ("13RPN00002", "2"):
        book = read_field_book(real_data / "tables/fieldbook" / name, [plot])
        assert (len(book.ids), book.values(plot, None)["seed_name"]) == (200, "Roughrider")


def test_a_real_workbook_of_cuts(real_data):
    [path] = real_data.glob("tables/wheat-biomass/*.xlsx")
    book = read_field_book(path, ["558", "605"])
    total = "Total DM (t/ha)"
    readings = [one for entry in book.entries.values() for one in entry.dated[total]]
    assert (len(book.ids), len(readings), len({one.date for one in readings})) == (12, 84, 10)
    assert book.values("558", date(2021, 4, 9))[total] == pytest.approx(0.95)
    assert book.values("605", date(2021, 8, 6))[total] == pytest.approx(16.12)  # typed 06.08.21
    assert book.values("605", None)["N_level"] == "low_N"
