"""Each factory works with `add_pipe` alone, as spaCy's own do."""

import pytest
import spacy
from helpers import rows_for
from spacy.training import Example


def examples_for(nlp, task):
    rows = rows_for(task, 30)
    genres = sorted({row["meta"]["genre"] for row in rows})
    examples = []
    for row in rows:
        gold = {"entities": row["entities"]}
        if task == "textcat":
            gold = {"cats": {genre: float(genre == row["label"]) for genre in genres}}
        elif task == "regression":
            gold = {"cats": {"value": float(row["label"])}}
        examples.append(Example.from_dict(nlp.make_doc(row["text"]), gold))
    return examples


@pytest.mark.parametrize(
    ("factory", "task", "score"),
    [
        ("fairtrain_spans", "ner", "ents_f"),
        ("fairtrain_learner", "textcat", "cats_macro_f"),
        ("fairtrain_regressor", "regression", "r2"),
    ],
)
@pytest.mark.slow
def test_a_component_learns_is_scored_and_is_saved_with_its_defaults(
    factory, task, score, tmp_path
):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    examples = examples_for(nlp, task)
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(12):
        for batch in spacy.util.minibatch(examples, 6):
            nlp.update(batch, sgd=optimizer)
    scores = nlp.evaluate(examples)
    assert scores[score] > 0.5
    weights = nlp.config["training"]["score_weights"]
    assert {key for key, weight in weights.items() if weight} == {score}
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).evaluate(examples)[score] == pytest.approx(scores[score])


@pytest.mark.parametrize(
    "factory", ["fairtrain_encoder", "fairtrain_monitor", "fairtrain_thresholds"]
)
def test_the_other_factories_need_no_settings(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    assert spacy.util.load_model_from_config(nlp.config).pipe_names == [factory]
