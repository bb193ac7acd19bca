import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.api.matching import Ambiguous, NoMatch, fold, pick

TITLES = {
    1: "Call the Dentist",
    2: "call mum",
    3: "Crème brûlée",
    4: "buy 5 batteries",
    6: "牛乳を買う",
    7: "call",
    8: "2026",
    9: "Mum’s STRASSE",
}


@pytest.mark.parametrize(
    ("wanted", "id"),
    [
        *(("2", 2), ("#2", 2), ("id 2", 2), (" CALL  MUM ", 2), ('"call mum"', 2), ("call", 7)),
        *(("my dentist", 1), ("dent", 1), ("creme brulee", 3), ("battery", 4), ("牛乳", 6)),
        *(("2026", 8), ("mum's straße", 9)),
        *(("#2 call mum", 2), ("#1: Call the Dentist, Fri 6 Mar", 1)),
    ],
)
def test_an_id_or_a_title_as_people_type_it(wanted, id):
    assert pick(wanted, TITLES, "task") == id


@pytest.mark.parametrize("wanted", ["5", "#5", "#1 call mum", "tist", "the", "", "?", "9" * 5000])
def test_what_names_nothing_finds_nothing(wanted):
    with pytest.raises(NoMatch):
        pick(wanted, TITLES, "task")


def test_several_matches_are_listed_and_a_typo_gets_a_suggestion():
    with pytest.raises(Ambiguous, match=r"- #2 call mum\n- #9 Mum’s STRASSE$"):
        pick("mum", TITLES, "task")
    with pytest.raises(Ambiguous, match=r"#2 two\n- #1 2$"):
        pick("2", {1: "2", 2: "two"}, "item")
    with pytest.raises(NoMatch, match=r"Did you mean #2 call mum\?"):
        pick("clal mum", TITLES, "task")


@given(st.lists(st.text(max_size=12).filter(fold), min_size=1, max_size=5, unique_by=fold))
def test_a_title_never_picks_another_thing(names):
    titles = {f"key {index}": name for index, name in enumerate(names)}
    for key, name in titles.items():
        assert pick(name, titles, "note") == key
