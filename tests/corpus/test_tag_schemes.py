"""Entities that are written in any scheme of tags come back as they were."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_fairtrain.corpus.tag_schemes import entities_of, read_tag, read_tag_set

# The letters of a first, middle, last and only word.
SCHEMES = {"IOB2": "BIIB", "IOE2": "IIEE", "BIOES": "BIES", "BILOU": "BILU"}
SCHEMES |= {"BMES": "BMES", "BMEWO": "BMEW"}
RUNS = st.lists(st.tuples(st.sampled_from(["O", "PER", "WORK_OF-ART"]), st.integers(1, 4)))


@pytest.mark.parametrize("form", ["{letter}-{label}", "{letter}_{label}", "{label}-{letter}"])
@given(runs=RUNS, scheme=st.sampled_from(sorted(SCHEMES)))
def test_entities_survive_every_scheme(form, runs, scheme):
    first, middle, last, only = SCHEMES[scheme]
    tags, expected = [], []
    for label, length in runs:
        if label == "O":
            tags.append("O")
            continue
        expected.append((label, len(tags), len(tags) + length))
        letters = only if length == 1 else first + middle * (length - 2) + last
        tags += [form.format(letter=letter, label=label) for letter in letters]
    assert entities_of(map(read_tag, tags)) == expected
    assert entities_of(map(read_tag_set(set(tags)), tags)) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("I-PER I-PER B-PER I-LOC", [("PER", 0, 2), ("PER", 2, 3), ("LOC", 3, 4)]),
        ("PER PER O E_MAIL E_MAIL LOC", [("PER", 0, 2), ("E_MAIL", 3, 5), ("LOC", 5, 6)]),
        ("B I O B B", [("ENTITY", 0, 2), ("ENTITY", 3, 4), ("ENTITY", 4, 5)]),
        ("b-per i-per o [PAD] 0 b-loc", [("per", 0, 2), ("loc", 5, 6)]),
    ],
    ids=["IOB1", "bare labels", "bare letters", "small letters"],
)
def test_a_set_of_tags_shows_its_own_form(tags, expected):
    assert entities_of(map(read_tag_set(set(tags.split())), tags.split())) == expected
