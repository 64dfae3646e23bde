import pytest
import spacy
from spacy.training import Example


@pytest.mark.slow
@pytest.mark.parametrize(("setting", "words"), [(None, 40), (5, 5)])
def test_a_reader_may_answer_at_the_length_of_the_gold(tiny_encoder, tmp_path, setting, words):
    import torch

    nlp = spacy.blank("en")
    config = {"reader": tiny_encoder, "tune": True, "longest_answer": setting}
    nlp.add_pipe("fairtrain_reader", "qa", config=config)
    gold = nlp.make_doc("news " * 45)
    answer = {"question": "a", "text": gold.text[:199], "start": 0, "end": 199}
    gold.user_data |= {"questions": ["a"], "answers": [answer]}
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    nlp.to_disk(tmp_path)
    reader = spacy.load(tmp_path).get_pipe("qa")

    def the_longer_the_better(windows):
        ends = torch.arange(len(windows[0]), dtype=torch.float32)
        return torch.stack([-ends, ends])[None]

    reader.pretrained.logits = the_longer_the_better
    assert len(reader(gold).user_data["answers"][0]["text"].split()) == words
