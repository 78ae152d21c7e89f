from datetime import date

import pytest

from cropviewer.core.errors import InputError
from cropviewer.core.readings import ReadingRow, Readings, pair_readings
from cropviewer.formats.readings import NoClumpingError, ValueColumnError, read_lai_readings
from cropviewer.formats.table_kinds import table_kind

JUNE, JULY = date(2026, 6, 15), date(2026, 7, 14)
SEASON = {"june": JUNE, "july": JULY}


def values(readings):
    return [(row.plot_id, pytest.approx(row.value)) for row in readings.rows]


def reasons(result):
    return {each.line: each.reason for each in result.left_out}


@pytest.mark.parametrize(
    "text",
    [
        "plot_id,lai\n007,2.345\n8,3\n",
        "Plot;LAI (m²/m²)\n007;2,345\n8;3\n",
        "Trial 7\n\nPlot No.\tLeaf area index [m2 m-2]\tnotes\n007\t2.345\twet\n\n8\t3\t\n",
        "ID,Measured LAI,kind\n007,2.345,TRUE\n8,3,\n",
        "plot,LAIe,omega,LAI\n007,1.876,0.8,2.345\n8,1.5,0.5,3\n",
        "plot,lai,Kind,Clumping index\n007,1.876,Effective,0.8\n8,3,true,0.5\n",
        "plot,Effective LAI,Omega\n007,1.876,0.8\n8,1.5,0.5\n",
        "plot,lai,Type,omega\n007,1.876,effective,0.8\n8,3,true,\n",
        "plot,lai,type,sowing date\n007,2.345,hybrid,2026-05-01\n8,3,inbred,2026-05-03\n",
        "plot,lai,clumping\n007,1.876,0.8\n8,1.5,0.5\n",
    ],
)
def test_every_way_of_writing_it_gives_the_same_true_lai(typed, text):
    readings = read_lai_readings(typed(text))
    assert (values(readings), readings.left_out) == ([("007", 2.345), ("8", 3)], ())


@pytest.mark.parametrize("text", ["plot,lai,kind\n1,2,effective\n", "plot,lai_eff\n1,2\n"])
def test_a_clumping_factor_is_never_assumed(typed, text):
    with pytest.raises(NoClumpingError, match="needs a clumping factor"):
        read_lai_readings(typed(text))
    assert values(read_lai_readings(typed(text), 0.8)) == [("1", 2.5)]


def test_the_factor_reaches_only_effective_rows_without_their_own(typed):
    text = "plot,lai,kind,clumping\n1,2,effective,\n2,2,effective,0.5\n3,2,true,\n4,2,,\n"
    readings = read_lai_readings(typed(text), 0.8)
    assert values(readings) == [("1", 2.5), ("2", 4), ("3", 2)]
    assert "could be true or effective" in reasons(readings)[5]
    assert values(read_lai_readings(typed("plot,lai\n1,2\n"), 0.8)) == [("1", 2.5)]
    with pytest.raises(InputError, match="from 0.2 to 1.5, not 80"):
        read_lai_readings(typed(text), 80)


def test_bad_rows_are_named_with_their_reasons(typed):
    rows = ["1,0,true", "2,n/a,true", "3,-1,true", "4,35,true", "5,,true", ",2,true", "7,2,guess"]
    readings = read_lai_readings(typed("\n".join(["plot,lai,kind", *rows, "8,nan,true"])))
    assert values(readings) == [("1", 0)]
    words = "not a number", "negative", "impossible", "no reading", "no plot", "guess", "a number"
    assert list(reasons(readings)) == list(range(3, 10))
    assert all(
        word in reason for word, reason in zip(words, reasons(readings).values(), strict=True)
    )


@pytest.mark.parametrize("header", ["GAI,height", "lai,LAI", "lai_1,lai_2"])
def test_a_column_in_doubt_is_asked_for(typed, header):
    path = typed(f"plot,{header}\n1,2,3\n")
    with pytest.raises(ValueColumnError) as asked:
        read_lai_readings(path)
    assert values(read_lai_readings(path, value_column=asked.value.choices[1])) == [("1", 3)]


@pytest.mark.parametrize("name", ["Stage", "DAP", "Date of visit"])
def test_readings_of_different_times_are_not_taken_for_repeats(typed, name):
    with pytest.raises(InputError, match=f"line 3: plot 1 was also read at another {name}"):
        read_lai_readings(typed(f"plot,{name},lai\n1,30,1\n1,60,3\n"))


def test_a_dropped_table_is_readings_unless_it_holds_other_traits(typed):
    readings = "Plot,Date,Rep,LAI,Notes\n1,2026-07-14,1,2.5,\n2,2026-07-14,1,3.5,\n"
    assert table_kind(typed(readings), with_lai=True) == "table of LAI readings"
    assert table_kind(typed(readings)) == "field book"
    assert table_kind(typed(readings.replace("Notes", "Yield")), with_lai=True) == "field book"


def match(rows, dates=SEASON, obstacles=None, worth=None, **options):
    readings = Readings("lai.csv", tuple(ReadingRow(n, *row) for n, row in enumerate(rows, 2)))
    pairing = pair_readings(readings, ["007", "A1"], dates, **options)
    return pairing.matched(obstacles or {}, worth or {})


def found(matched):
    return {sample.place: sample.value for sample in matched.samples}


def test_repeats_are_averaged_in_the_nearest_survey():
    matched = match(
        [
            ("7", 1, JUNE), ("007", 2, date(2026, 6, 16)), ("7", 9, date(2026, 6, 21)),
            ("a1", 4, date(2026, 7, 7)), ("A1", 3, date(2026, 7, 1)), ("B2", 3, JULY),
            ("7", 3, None),
        ]
    )  # fmt: skip
    assert found(matched) == {("007", "june"): 1.5, ("A1", "july"): 4}
    assert reasons(matched) == {
        4: "Plot 007 has a row that is nearer in time to june.",
        6: "No survey is within 7 days of 2026-07-01; the nearest is 13 days away.",
        7: "The layout has no plot B2.",
        8: "It has no date, so its survey is not known.",
    }
    assert not match([("A1", 4, date(2026, 7, 7))], within_days=6).samples


def test_of_one_days_stations_the_one_that_sees_the_plot_best_is_taken():
    stations, hidden = dict.fromkeys("abc", JULY), "It is hidden."
    obstacles = {("007", "a"): hidden} | {("A1", name): hidden for name in stations}
    worth = {("007", "b"): 0.3, ("007", "c"): 0.9}
    matched = match([("7", 1, None), ("A1", 2, None)], stations, obstacles, worth)
    assert found(matched) == {("007", "c"): 1}
    assert reasons(matched) == {3: "Plot A1 cannot be measured in a. It is hidden."}


def test_dates_are_needed_only_where_they_decide_something():
    assert found(match([("7", 1, None)], {"only": JULY})) == {("007", "only"): 1}
    assert found(match([("7", 1, JULY)], {"only": None})) == {("007", "only"): 1}
    assert not match([("7", 1, JUNE)], {"only": JULY}).samples
    with pytest.raises(InputError, match="Add a column named date"):
        match([("7", 1, None)])
    with pytest.raises(InputError, match="only has no date"):
        match([("7", 1, JUNE), ("7", 3, JULY)], {"only": None})
