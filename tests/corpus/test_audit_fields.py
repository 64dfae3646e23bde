"""The fields of `trends` and `adjust_for` are looked for before anything is trained."""

import pytest

from spacy_fairtrain import InputError
from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.corpus.convert import convert


def converted(tmp_path, **keys):
    source = tmp_path / "speeches.csv"
    source.write_text("text,year,party\nWe won.,1946,blue\nWe lost.,1952,red\n")
    usual = {"source": str(source), "task": "regression", "label": "year"}
    return convert(validated(CorpusFile, usual | keys))


def test_a_misspelt_field_is_named(tmp_path):
    with pytest.raises(InputError, match="no metadata field 'patry'"):
        converted(tmp_path, adjust_for=["patry"])


def test_the_label_serves_only_under_another_name(tmp_path):
    with pytest.raises(InputError, match="'year' is the label"):
        converted(tmp_path, trends=["year"])
    docs = converted(tmp_path, trends=["date"], derive={"date": {"from": "year"}}).docs
    assert [doc.user_data["meta"]["date"] for doc in docs] == ["1946", "1952"]
