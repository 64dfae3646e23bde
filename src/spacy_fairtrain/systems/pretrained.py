"""Running a Hugging Face model over the gold texts, with nothing cut off in silence."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ..components.pretrained import load_part, longest_input
from ..corpus.records import Annotation, Record
from ..cutting import WITHOUT_SPACES
from ..errors import InputError, listing
from ..notes import systems as sentences
from ..pairs import split_pair
from ..tasks import Task
from ..tasks.counts import Array
from .output import Output

_BATCH_PIECES = 2048
# Accents and vowel signs, which \w does not match, belong to their words.
_MARK = "[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(rf"(?:(?!{WITHOUT_SPACES.pattern})[^\W_]|{_MARK})+|\S")
_PREFIXED_TAG = re.compile(r"^([BIESLU])[-_](.+)")
_HEADS = {
    "span": "TokenClassification",
    "token": "TokenClassification",
    "text": "SequenceClassification",
    "question": "QuestionAnswering",
}


def run_pretrained(
    name: str, gold: Sequence[Record], task: Task, output: Output
) -> list[list[Annotation]]:
    """Return the predictions for each gold record."""
    if task.level == "question":
        from .pipelines import run_pipeline

        return run_pipeline(_reader(name), gold, task)
    if task.level == "text":
        return _classify_texts(load_model(name, _HEADS[task.level]), gold, task, output)
    return _classify_words(load_model(name, _HEADS[task.level]), gold, task)


def labels_of(name: str, task: Task) -> list[str]:
    """List the labels that a model can give, from its description alone."""
    labels = list(_config(name, _HEADS[task.level]).id2label.values())
    if task.level != "span":
        return labels
    return [_PREFIXED_TAG.sub(r"\2", label) for label in labels if label != "O"]


def _reader(name: str) -> Any:
    import spacy

    nlp = spacy.blank("xx")
    nlp.add_pipe("fairtrain_reader", config={"reader": name})
    nlp.initialize()
    return nlp


class Model(NamedTuple):
    network: Any
    tokenizer: Any

    @property
    def labels(self) -> list[str]:
        names = self.network.config.id2label
        return [names[number] for number in range(len(names))]

    @property
    def longest_input(self) -> int:
        return longest_input(self.tokenizer, self.network.config)


def load_model(name: str, head: str) -> Model:
    """Load a model that was trained with this head. transformers would make up a random one."""
    network, report = load_part(f"AutoModelFor{head}", name, output_loading_info=True)
    if report["missing_keys"]:
        raise _untrained(name, "it lacks some of the weights", head)
    return Model(network.float().eval(), load_part("AutoTokenizer", name))


def _config(name: str, head: str) -> Any:
    # A classifier of words and one of texts can have weights of the same names and shapes.
    config = load_part("AutoConfig", name)
    if config.architectures and not any(head in each for each in config.architectures):
        raise _untrained(name, f"it is a {listing(config.architectures, quote=str)}", head)
    return config


def _untrained(name: str, sign: str, head: str) -> InputError:
    return InputError(
        f"The model {name!r} was not trained for this task: {sign}, and one for {head} is needed.",
        "Check --task, or choose a model that was fine-tuned for it.",
    )


def batches(lengths: Sequence[int], pieces: int = _BATCH_PIECES) -> Iterator[list[int]]:
    """Yield the positions of inputs of about one length, and show the progress."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    with tqdm(desc="Predicting", total=len(order), disable=None, delay=1, leave=False) as progress:
        start = 0
        while start < len(order):
            batch = order[start : start + max(1, pieces // max(1, lengths[order[start]]))]
            yield batch
            start += len(batch)
            progress.update(len(batch))


def _logits(model: Model, encoded: Any) -> list[Array]:
    """Run the model on each of the encoded windows."""
    import torch

    names = [name for name in model.tokenizer.model_input_names if name in encoded]
    results: dict[int, Array] = {}
    for batch in batches([len(ids) for ids in encoded["input_ids"]]):
        inputs = {name: [encoded[name][position] for position in batch] for name in names}
        padded = model.tokenizer.pad(inputs, return_tensors="pt", padding_side="right")
        with torch.inference_mode():
            results |= zip(batch, model.network(**padded).logits.numpy(), strict=True)
    return [results[position] for position in range(len(results))]


def _in_windows(model: Model, texts: Sequence[str], overlap: int) -> Any:
    return model.tokenizer(
        list(texts),
        truncation=True,
        max_length=model.longest_input,
        stride=overlap,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
    )


def _classify_texts(
    model: Model, gold: Sequence[Record], task: Task, output: Output
) -> list[list[Annotation]]:
    from scipy.special import expit, softmax

    if task.numeric != (len(model.labels) == 1) and task.exclusive:
        gives = "classes" if task.numeric else "one number"
        raise InputError(f"The model {output.name!r} gives {gives}, and the task is {task.name}.")
    if task.pairs:
        encoded, owners = _encoded_pairs(model, gold, output), np.arange(len(gold))
    else:
        encoded = _in_windows(model, [record.text for record in gold], 0)
        owners = np.array(encoded["overflow_to_sample_mapping"])
    if long := int((np.bincount(owners) > 1).sum()):
        output.notes.append(sentences.read_in_windows(long))
    values = np.array(_logits(model, encoded), dtype=float)
    if not task.numeric:
        values = softmax(values, axis=1) if task.exclusive else expit(values)
    lengths = np.array([len(ids) for ids in encoded["input_ids"]])
    sums = np.array([np.bincount(owners, column * lengths) for column in values.T]).T
    means = (sums / np.bincount(owners, lengths)[:, None]).tolist()
    if task.numeric:
        return [[Annotation(f"{row[0]:.9f}")] for row in means]
    return [
        [Annotation(label, score=score) for label, score in zip(model.labels, row, strict=True)]
        for row in means
    ]


def _encoded_pairs(model: Model, gold: Sequence[Record], output: Output) -> Any:
    sides = [list(side) for side in zip(*(split_pair(each.text) for each in gold), strict=True)]
    limit = model.longest_input
    if long := sum(len(ids) > limit for ids in model.tokenizer(*sides)["input_ids"]):
        output.notes.append(sentences.inputs_cut_short(long, limit))
    return model.tokenizer(*sides, truncation=True, max_length=limit)


def _classify_words(model: Model, gold: Sequence[Record], task: Task) -> list[list[Annotation]]:
    """Give each word the tag of its first wordpiece, from the window with the most context."""
    from scipy.special import softmax

    words = [_words_of(record, task) for record in gold]
    encoded = _in_windows(model, [record.text for record in gold], model.longest_input // 4)
    scores = [np.zeros((len(places), len(model.labels))) for places in words]
    margins = [np.full(len(places), -1) for places in words]
    columns = (encoded["overflow_to_sample_mapping"], encoded["offset_mapping"])
    for text, offsets, logits in zip(*columns, _logits(model, encoded), strict=True):
        found, pieces, margin = _first_pieces(words[text], np.array(offsets), gold[text].text)
        is_better = margin > margins[text][found]
        margins[text][found[is_better]] = margin[is_better]
        scores[text][found[is_better]] = softmax(logits[pieces[is_better]], axis=1)
    results = []
    for places, rows, margin in zip(words, scores, margins, strict=True):
        tags = [
            Annotation(model.labels[row.argmax()], start, end, score=float(row.max()))
            for (start, end), row in zip(
                places[margin >= 0].tolist(), rows[margin >= 0], strict=True
            )
        ]
        results.append(_entities(tags) if task.level == "span" else tags)
    return results


def _words_of(record: Record, task: Task) -> Array:
    """Return the places of the words to tag: a tagger is given the gold's."""
    if task.level == "token":
        places = [(word.start, word.end) for word in record.annotations]
    else:
        places = [match.span() for match in _WORD.finditer(record.text)]
    return np.array(places, dtype=int).reshape(-1, 2)


def _first_pieces(words: Array, offsets: Array, text: str) -> tuple[Array, Array, Array]:
    """Find the words that begin in a window, their first pieces, and how far inside those lie."""
    real = np.flatnonzero([bool(text[start:end].strip()) for start, end in offsets])
    if not len(real):
        return real, real, real
    found = np.arange(*np.searchsorted(words[:, 0], [offsets[real[0], 0], offsets[real[-1], 1]]))
    pieces = np.searchsorted(offsets[real, 1], words[found, 0], "right")
    is_inside = offsets[real[pieces], 0] < words[found, 1]
    found, pieces = found[is_inside], pieces[is_inside]
    return found, real[pieces], np.minimum(pieces, len(real) - 1 - pieces)


def _entities(tags: Sequence[Annotation]) -> list[Annotation]:
    """Join tagged words into entities, by IOB, BIOES or BILUO, or by bare labels."""
    runs: list[tuple[str, list[Annotation]]] = []
    is_open = False
    for word in tags:
        match = _PREFIXED_TAG.fullmatch(word.label)
        prefix, label = match.groups() if match else ("I", word.label)
        if label != "O":
            if not (is_open and prefix in "IEL" and runs[-1][0] == label):
                runs.append((label, []))
            runs[-1][1].append(word)
        is_open = label != "O" and prefix in "BI"
    return [
        Annotation(label, run[0].start, run[-1].end, score=float(np.mean([w.score for w in run])))  # type: ignore[arg-type]
        for label, run in runs
    ]


def generate(name: str, inputs: Sequence[str], output: Output) -> list[str]:
    """Let a sequence-to-sequence model write a text for each input, without sampling."""
    import torch

    model = load_model(name, "Seq2SeqLM")
    tokenizer, limit = model.tokenizer, model.longest_input
    lengths = [len(ids) for ids in tokenizer(list(inputs))["input_ids"]]
    if long := sum(length > limit for length in lengths):
        output.notes.append(sentences.inputs_cut_short(long, limit))
    texts: dict[int, str] = {}
    unfinished = 0
    for batch in batches([min(length, limit) for length in lengths], _BATCH_PIECES // 2):
        encoded = tokenizer(
            [inputs[position] for position in batch],
            truncation=True,
            max_length=limit,
            padding=True,
            return_tensors="pt",
        )
        # The library's own limit of 20 pieces would end most outputs in mid-sentence.
        room = min(limit, 2 * lengths[batch[0]] + 50)
        with torch.inference_mode():
            written = model.network.generate(
                input_ids=encoded["input_ids"],
                attention_mask=encoded["attention_mask"],
                max_new_tokens=room,
                do_sample=False,
            )
        unfinished += int((written[:, 1:] != tokenizer.pad_token_id).sum(dim=1).ge(room).sum())
        texts |= zip(batch, tokenizer.batch_decode(written, skip_special_tokens=True), strict=True)
    if unfinished:
        output.notes.append(sentences.outputs_cut_short(unfinished))
    return [texts[position] for position in range(len(inputs))]
