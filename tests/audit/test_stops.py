"""Where an audit would give a wrong number, it does the right thing or stops."""

import pytest
from helpers import cats_example, one, span_example

from spacy_fairtrain import InputError, audit_examples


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
