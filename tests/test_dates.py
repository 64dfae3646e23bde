"""Dates as people write them, and the placeholders that stand among them."""

import datetime
from collections import Counter
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_fairtrain import InputError
from spacy_fairtrain.fields.bins import automatic_bins, bin_values
from spacy_fairtrain.fields.dates import parse_date
from spacy_fairtrain.fields.scales import PLACEHOLDER, Scale, is_no_value, label_numbers

WRITTEN = {
    (
        1820,
        1820,
    ): "1820; c. 1820; ca.1820; c1820; circa 1820; um 1820; ~1820; 1820?; [1820]; [1820?];"
    " [ca. 1820]; [18]20; 1820-06; 1820/06; 1820-06-01; 1820-00-00; 1820-XX-XX; 1820-6-1; 18200601;"
    " 1820.06.01; 1820/06/01; 12 March 1820; March 12, 1820; 12th Mar. 1820; 12. März 1820; 3.1820;"
    " 12.3.1820; 3/12/1820; 12-03-1820; 03-1820; 1820 Mar 12; 1820, March 12-15; 12 3 1820;"
    " 1820-03-12 00:00:00; 1820-03-12T10:15:00+01:00; 3/12/1820 0:00; Fri Dec 12 10:00:00 1820;"
    " 1802 [i.e. 1820]; n.d. [1820]; MDCCCXX; M.DCCC.XX.; anno MDCCCXX; １８２０年3月; 1820.0;"
    " 1819/20; 12 Feb. 1819/20; 1819/1820; 1820 - 21 March; 1820-31-12;"
    " 1820.; Morning Post, 1820; Victoria, B.C., 1820",
    (1746, 1746): "1745/6; 1745/46; 2 Jan 1745/6",
    (1700, 1700): "1699/00; 1699/700; 1699/1700",
    (1650, 1659): "1650-1659; 1650–1659; 1650 - 1659; 1650-59; 1650-9; 1650/1659; 1650 to 1659;"
    " [between 1650 and 1659]; 1650-01-01/1659-12-31; 1650s; 1650's; the 1650s; 1650er; 165-;"
    " [165-?]; 165?; 165u; 165X; c. 1650-c. 1659; after 1650, before 1659",
    (1820, 1821): "1820 or 1821; [1820 or 21]; 1820-21; Dec 1820 - Jan 1821",
    (1820, 1839): "1820s-1830s",
    (1800, 1899): "18--; [18--?]; 18??; 18uu; 18XX; 18..; 19th century; 19th c.; C19; XIX; s. XIX;"
    " nineteenth century; XIXe siècle; 19. Jh.; siglo XIX; early 19th century; saec. xix;"
    " 2nd half of the 19th century",
    (1500, 1699): "XVI-XVII; 16th-17th centuries",
    (731, 731): "731; c. 731; AD 731; 731 CE; 0731-05-01; 25 May AD 731",
    (980, 1020): "980-1020; c. 980-1020",
    (-44, -44): "44 BC; 44 B.C.; 44 BCE; 44 v. Chr.; -0044-03-15; 15 March 44 BC",
    (-27, 14): "27 BC - AD 14",
    (-499, -400): "5th century BC",
}
LETTERS = [f"{year}-03-12" for year in range(1782, 1849, 3)]
YEARS = [str(year) for year in range(1782, 1849, 3)]
MEDIEVAL = [str(year) for year in range(1150, 1300, 10)]


@pytest.mark.parametrize("years", WRITTEN)
def test_each_way_of_writing_a_date(years):
    forms = [form.strip() for form in WRITTEN[years].split(";")]
    places = Scale([*LETTERS, *forms]).places
    assert {form: places.get(form) for form in forms} == dict.fromkeys(forms, years)


@given(st.dates(datetime.date(1200, 1, 1), datetime.date(2100, 1, 1)))
def test_every_order_of_day_month_and_year(date):
    forms = "%Y-%m-%d|%Y-%m|%Y%m%d|%Y/%m/%d|%d.%m.%Y|%m/%d/%Y|%d %B %Y|%b %d, %Y|%Y %b %d|%c"
    for form in forms.split("|"):
        assert parse_date(date.strftime(form)) == (date.year, date.year)


def test_an_open_end():
    for form in ("before 1820", "[not after 1820]", "../1820"):
        assert parse_date(form) == (-inf, 1820)
    for form in ("after 1820", "not before 1820", "1820-", "1820/.."):
        assert parse_date(form) == (1820, inf)


def test_what_names_no_year():
    forms = [
        "Saturday morning",
        "12 March",
        "--06-12",
        "3/12/20",
        "Mar-20",
        "43831",
        "Box 12",
        "mix",
        "Friday Dec. 1st",
        "6 Dec",
    ]
    assert set(Scale([*LETTERS, *forms]).unknown) == set(forms)
    blanks = "n.d.|[n.d.]|N. D.|s.a.|s.d.|o.J.|Undated|Unknown Date|????|uuuu|0000-00-00|NaT|#N/A|"
    assert all(map(is_no_value, blanks.split("|")))
    assert not any(map(is_no_value, ["0", "0.0", "1820?", "female", "no"]))


@pytest.mark.parametrize("dates", [LETTERS, YEARS])
@pytest.mark.parametrize(
    "placeholder",
    "1111 1111-01-01 1111-11-11 11.11.1111 9999 9999-12-31 31/12/9999 99991231 0 -1 99 -999 1000 "
    "0001-01-01 1899-12-30 1970-01-01".split(),
)
def test_a_placeholder_is_missing_and_leaves_the_bins_alone(dates, placeholder):
    counts, reasons = Counter(dates) + Counter({placeholder: 50}), {}
    assert automatic_bins(counts) == 25
    assert bin_values("date", list(counts), 25, reasons=reasons)[placeholder] == ""
    assert reasons == {placeholder: PLACEHOLDER}


@pytest.mark.parametrize(
    ("others", "value", "group"),
    [
        (MEDIEVAL, "1111", "1100–1199"),
        (MEDIEVAL, "1111-01-01", "1100–1199"),
        (MEDIEVAL, "1000", "1000–1099"),
        (["1500", "1600"], "0", "0–99"),
        (LETTERS, "AD 1111", "1100–1199"),
        (LETTERS, "1111-04-13", "1100–1199"),
        (["1961-03-02", "1966-05-07"], "1970-01-01", "1900–1999"),
        (["1900-01-01", "1930-01-01", "1940-01-01"], "1970-01-01", "1900–1999"),
        ([str(price) for price in range(500, 2200, 100)], "0", "0–99"),
        ([str(count) for count in range(0, 990, 70)], "999", "900–999"),
    ],
)
def test_a_true_value_that_looks_like_a_placeholder_stays(others, value, group):
    assert bin_values("field", [*others, value], 100)[value] == group


def test_a_lone_far_date_has_its_own_bin_and_does_not_widen_the_others():
    for far in ("1181", "2022"):
        assert automatic_bins(Counter([*YEARS, far])) == 25
    assert bin_values("year", [*YEARS, "1181"], 25)["1181"] == "1175–1199"
    assert automatic_bins(Counter(YEARS) + Counter({"1500": 20})) == 100  # a period of its own


def test_a_slip_of_the_pen_does_not_make_a_placeholder_a_year():
    assert Scale([*YEARS, "181", "1111"]).unknown == {"1111": PLACEHOLDER}


def test_a_code_for_a_missing_number():
    ages = [str(age) for age in range(20, 80)]
    assert Scale([*ages, "999", "-999"]).unknown.keys() == {"999", "-999"}


@pytest.mark.parametrize(
    ("date", "bins", "group"),
    [
        ("1650-1659", 10, "1650–1659"),
        ("1648-1655", 10, "1650–1659"),
        ("1649-50", 10, "1640–1649"),
        ("1670s", 25, "1650–1674"),
        ("1640-1669", 10, ""),
        ("16--", 50, ""),
        ("16--", 100, "1600–1699"),
        ("16--", [1650], ""),
        ("16--", [1680], "under 1680"),
        ("before 1650", 100, ""),
    ],
)
def test_a_range_goes_to_the_bin_that_holds_most_of_it(date, bins, group):
    assert bin_values("date", [date, "1651", "1662"], bins)[date] == group


def test_automatic_bins_are_as_wide_as_the_dates_and_bins_are_not_binned_again():
    assert automatic_bins(Counter(YEARS) + Counter({"18--": 1})) == 25
    assert automatic_bins(Counter(YEARS) + Counter({"XIX": 30})) == 100
    decades = [f"{year}–{year + 9}" for year in range(1700, 1900, 10)]
    assert automatic_bins(Counter(["under 1700", *decades, "1900 and over", ""])) is None
    with pytest.raises(InputError, match="narrower than most of its values"):
        bin_values("date", ["17--", "18--", "1850"], 10)


@pytest.mark.parametrize(
    "values",
    [
        [str(count) for count in range(300, 3000, 90)],
        [f"{low}-{low + 499}" for low in range(0, 2500, 500)],
        [f"0.{digits}" for digits in range(1700, 1900, 10)],
        ["I", "II", "XIV", "XIX"],
        ["The Times (1785)", "The Courier", "The Globe"],
    ],
)
def test_what_only_looks_like_dates(values):
    assert not Scale(values).is_dates


def test_dates_whose_century_is_unknown_are_refused():
    with pytest.raises(InputError, match=r"'3/12/20'.* year in full"):
        bin_values("date", ["3/12/20", "4/12/21"], 10)


def test_a_spreadsheets_count_of_days_is_refused_as_a_date():
    with pytest.raises(InputError, match="count of days"):
        bin_values("Letter date", ["803", "18338"], 10)
    assert bin_values("candidate votes", ["803", "18338"], 10)["803"] == "800–809"


def test_a_date_as_the_number_to_predict():
    numbers, unknown = label_numbers(
        ["1819-06", "c. 1820", "1650-1659", "n.d.", "1111", "18--"], None
    )
    assert numbers == {"1819-06": 1819, "c. 1820": 1820, "1650-1659": 1654.5}
    assert set(unknown) == {"n.d.", "1111"}
    assert label_numbers(["0", "2.5", "9999"], None) == ({"0": 0, "2.5": 2.5, "9999": 9999}, {})


def test_a_hijri_year_or_a_shelf_number_is_not_taken_for_the_year():
    assert parse_date("AH 1200") == parse_date("1200 A.H. (1786)") == (1785, 1786)
    assert parse_date("AH 100") == (718, 719)
    assert parse_date("No. 1234, 3 May 1820") == (1820, 1820)
