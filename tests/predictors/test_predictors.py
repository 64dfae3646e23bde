"""Any predictor serves wherever one is asked for."""

import pytest
import spacy

from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.predictors.gazetteer import Gazetteer
from spacy_fairtrain.predictors.pipeline import Pipeline
from spacy_fairtrain.tasks import get_task

NER = get_task("ner")


@pytest.fixture(params=["pipeline", "gazetteer"])
def predictor(request):
    nlp = spacy.blank("en")
    if request.param == "gazetteer":
        return Gazetteer({"Bath": "LOC"}, nlp, NER, ())
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "LOC", "pattern": "Bath"}])
    return Pipeline(nlp, NER, passage_characters=100)


def test_offsets_are_those_of_the_whole_text(predictor):
    sentence = "She went to Bath that winter. "
    texts = [Record(str(count), sentence * count, "") for count in (20, 0, 1)]
    found = [[span.key for span in each.annotations] for each in predictor.predict(texts)]
    expected = [(12 + 30 * n, 16 + 30 * n, "LOC") for n in range(20)]
    assert found == [expected, [], expected[:1]]


def test_it_is_scored_on_gold_docs(predictor):
    gold = spacy.blank("en")("From Bath to York")
    gold.set_ents([gold.char_span(5, 9, "LOC"), gold.char_span(13, 17, "LOC")])
    scores = NER.spacy_scores(predict_examples(predictor, [gold]))
    assert (scores["ents_p"], scores["ents_r"]) == (1, 0.5)
