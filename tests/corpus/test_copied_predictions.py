"""Label Studio can turn predictions into annotations without anyone's seeing them."""

import json

from spacy_fairtrain import read_corpus
from spacy_fairtrain.schema import is_unchecked


def test_a_copied_prediction_is_unchecked_until_someone_has_opened_it(tmp_path):
    result = [{"from_name": "label", "value": {"start": 0, "end": 3, "labels": ["PER"]}}]
    work = {"result": result, "parent_prediction": 7}
    tasks = [
        {"id": n, "data": {"text": f"Ada {n}"}, "annotations": [work | {"lead_time": seconds}]}
        for n, seconds in enumerate([None, 4.2])
    ]
    (tmp_path / "a.json").write_text(json.dumps(tasks))
    assert [is_unchecked(doc) for doc in read_corpus(tmp_path)] == [True, False]
