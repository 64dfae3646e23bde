"""Where an audit would give a wrong number, it does the right thing or stops."""

import numpy as np
import pandas as pd
import pytest
from helpers import cats_example, one, span_example

from spacy_fairtrain import InputError, audit_examples, audit_table


def persons_and_places(predicted_person):
    return [span_example([(0, 1, "PER"), (2, 3, "LOC")], [predicted_person, (2, 3, "LOC")])] * 6


def test_one_label_under_two_names_stops_the_audit():
    with pytest.raises(InputError, match="--rename-predicted PERSON=PER"):
        audit_examples(persons_and_places((0, 1, "PERSON")), task="ner")


def test_a_label_of_the_systems_own_is_an_error():
    audit = audit_examples(persons_and_places((5, 6, "DATE")), task="ner")
    assert one(audit.overall, label="(all)", metric="precision").value == 0.5


def test_a_model_that_learnt_the_golds_labels_can_only_be_wrong():
    audit = audit_examples(persons_and_places((0, 1, "ORG")), task="ner", training_names=["w9"])
    assert one(audit.overall, label="(all)", metric="recall").value == 0.5


def test_matching_is_refused_where_there_are_no_spans():
    examples = [cats_example({"a": 1.0}, {"a": 1.0})]
    with pytest.raises(InputError, match="`matching` is for spans"):
        audit_examples(examples, task="textcat", matching="overlap")


def by_authors():
    """Four authors, of whom the model reads two flawlessly and two not at all."""
    authors = ["Anne Brontë", "Bronte, Anne", "Eliot", "Eliot", "Hardy", "Hardy", "Poe", "Poe"]
    frame = pd.DataFrame({"gold": "a", "pred": list("aaaabbbb"), "Autor": authors})
    return frame.loc[np.arange(80) % 8].reset_index(drop=True)


@pytest.mark.parametrize(
    ("options", "units"), [({}, 4), ({"unit": "none"}, 80), ({"groups": ["Autor"]}, 80)]
)
def test_an_author_is_the_unit_unasked_however_it_is_spelt(options, units):
    frame, options = by_authors(), {"groups": []} | options
    examples = [
        cats_example({"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 0.0, row.pred: 1.0}, Autor=row.Autor)
        for row in frame.itertuples()
    ]
    for audit in (
        audit_table(frame, gold="gold", predicted="pred", **options),
        audit_examples(examples, task="textcat", **options),
    ):
        accuracy = one(audit.overall, label="(all)", metric="accuracy")
        assert accuracy.units == units
        assert (accuracy.high - accuracy.low > 0.7) == (units == 4)
