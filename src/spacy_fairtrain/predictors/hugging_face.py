"""A Hugging Face model as a predictor, with nothing cut off in silence."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import spacy
from tqdm import tqdm

from ..corpus.records import Annotation, Record
from ..corpus.tag_schemes import read_tag_set
from ..encoders.hub import hub_source, shown
from ..encoders.torch_loading import load_config, load_network, load_tokenizer, longest_input
from ..errors import InputError, listing
from ..messages import Message
from ..schema import VALUE_KEY
from ..tasks import Task
from ..tasks.counts import Array
from ..text.pairs import split_pair
from .base import Prediction
from .pipeline import Pipeline
from .word_tags import tag_words

_BATCH_TOKENS = 2048
_UNNAMED_LABEL = re.compile(r"LABEL_\d+")


def is_hugging_face(model: str) -> bool:
    """Tell a Hugging Face model's folder, or its name on the hub, from a spaCy pipeline."""
    folder = Path(model)
    if folder.exists():
        return (folder / "config.json").is_file() and not (folder / "config.cfg").is_file()
    if "@" in model:  # only a model on the hub has a revision
        return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model.partition("@")[0].strip()))
    is_in_a_folder_here = folder.parent.is_dir()
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model)) and not is_in_a_folder_here


@dataclass
class HuggingFace:
    """A model that was fine-tuned for the task. A tagger tags a text's `tokens`, if it has any."""

    name: str
    task: Task
    notes: list[Message] = field(default_factory=list)
    truncate: bool = False
    """Whether to read the start of a long text that cannot be read in parts, or to stop."""
    prompt: str = ""
    """For generation, what to put before each text."""

    def predict(self, texts: Sequence[Record]) -> list[Prediction]:
        if source := hub_source(self.name):
            name, commit = source.split("@")
            sentence = f"The model was {name}, at the revision {commit}."
            self.notes.append(Message("model_revision", sentence))
        return list(_RUN_BY_HEAD[self.task.hub_head](self, texts))

    @property
    def finds_entities(self) -> bool:
        """Whether the model's tags mark entities, as B-PER does, and are not themselves wanted."""
        return self.task.level == "span"

    def labels(self) -> list[str]:
        """List the labels that the model can give, from its description alone."""
        labels = list(_config(self.name, self.task.hub_head).id2label.values())
        return entity_labels(self.name, labels) if self.finds_entities else labels

    def require_scale(self, gold: Sequence[float]) -> None:
        """Refuse a model whose numbers cannot reach the gold's."""
        config = _config(self.name, self.task.hub_head)
        is_pressed = config.problem_type != "regression" and len(config.id2label) == 1
        if is_pressed and not all(0 <= number <= 1 for number in gold):
            raise InputError(
                f"The model {shown(self.name)} does not say that it is for regression, so "
                "transformers presses its output between 0 and 1. Your gold has numbers outside "
                "that range.",
                "Bring the gold to that scale, or have the model give its plain output. "
                + _in_its_config('"problem_type": "regression"'),
            )


def entity_labels(name: str, tags: Sequence[str]) -> list[str]:
    """List the label of each tag that marks an entity."""
    if all(map(_UNNAMED_LABEL.fullmatch, tags)):
        example = '"id2label": {"0": "O", "1": "B-PER", "2": "I-PER"}'
        raise InputError(
            f"The model {shown(name)} calls its tags {listing(tags, 3)}, so nothing says which of "
            "them begin or continue an entity.",
            _in_its_config(f"the tags, as in {example}"),
        )
    return [tag.label for tag in map(read_tag_set(tags), tags) if tag]


def _in_its_config(setting: str) -> str:
    return (
        f"In the model's config.json, state {setting}. For a copy of the model to edit, run: "
        "hf download NAME --local-dir FOLDER"
    )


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


def _load(how: HuggingFace) -> Model:
    """Load a model that was trained with this head. transformers would make up a random one."""
    name, head = how.name, how.task.hub_head
    network, is_trained = load_network(name, head)
    if not is_trained:
        raise _untrained(name, "it lacks some of the weights", head)
    return Model(network, load_tokenizer(name, needs_offsets=head != "Seq2SeqLM"))


def _config(name: str, head: str) -> Any:
    # A classifier of words and one of texts can have weights of the same names and shapes.
    config = load_config(name)
    if config.architectures and not any(head in each for each in config.architectures):
        raise _untrained(name, f"it is a {listing(config.architectures, quote=str)}", head)
    return config


def _untrained(name: str, sign: str, head: str) -> InputError:
    return InputError(
        f"The model {shown(name)} was not trained for this task: {sign}, and one for {head} is "
        "needed.",
        "Check --task, or choose a model that was fine-tuned for it.",
    )


def batches(lengths: Sequence[int], tokens: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    """Yield the positions of inputs of about one length, and show the progress."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    with tqdm(desc="Predicting", total=len(order), disable=None, delay=1, leave=False) as progress:
        start = 0
        while start < len(order):
            batch = order[start : start + max(1, tokens // max(1, lengths[order[start]]))]
            yield batch
            start += len(batch)
            progress.update(len(batch))


def _logits(model: Model, encoded: Any) -> list[Array]:
    """Run the model on each of the encoded windows."""
    import torch

    names = [name for name in model.tokenizer.model_input_names if name in encoded]
    results: dict[int, Array] = {}
    can_pad = None not in (
        model.tokenizer.pad_token,
        getattr(model.network.config, "pad_token_id", None),
    )
    lengths = [len(ids) for ids in encoded["input_ids"]]
    for batch in batches(lengths, _BATCH_TOKENS if can_pad else 0):
        inputs = {name: [encoded[name][position] for position in batch] for name in names}
        padded = model.tokenizer.pad(inputs, can_pad, return_tensors="pt", padding_side="right")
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


def _activation(model: Model, task: Task, name: str) -> Callable[[Array], Array]:
    """Choose what makes scores of a classifier's outputs, as the pipeline of transformers does."""
    from scipy.special import expit, softmax

    kind, is_single = model.network.config.problem_type, len(model.labels) == 1
    if task.numeric and not is_single:
        gives = "several numbers" if kind == "regression" else "classes"
        raise InputError(f"The model {name!r} gives {gives}, and the task is {task.name}.")
    if not task.numeric and (kind == "regression" or (is_single and task.exclusive)):
        gives = "one number" if is_single else "numbers"
        raise InputError(f"The model {name!r} gives {gives}, and the task is {task.name}.")
    if kind == "regression":
        return lambda logits: logits
    return expit if is_single or kind == "multi_label_classification" else partial(softmax, axis=1)


def _classify_texts(how: HuggingFace, texts: Sequence[Record]) -> Iterator[Prediction]:
    model = _load(how)
    activate = _activation(model, how.task, how.name)
    if how.task.pairs:
        encoded, owners = _encoded_pairs(model, texts, how), np.arange(len(texts))
    else:
        encoded = _in_windows(model, [record.text for record in texts], 0)
        owners = np.array(encoded["overflow_to_sample_mapping"])
    if long := int((np.bincount(owners) > 1).sum()):
        sentence = (
            f"{long:,} text(s) are longer than the model reads at once. They were read in parts, "
            "and the parts' results averaged."
        )
        how.notes.append(Message("read_in_windows", sentence))
    values = activate(np.array(_logits(model, encoded), dtype=float))
    lengths = np.array([len(ids) for ids in encoded["input_ids"]])
    sums = np.array([np.bincount(owners, column * lengths) for column in values.T]).T
    doc = spacy.blank("xx")("")  # the task decides among the classes, and reads them from a Doc
    for row in (sums / np.bincount(owners, lengths)[:, None]).tolist():
        doc.cats = dict(zip([VALUE_KEY] if how.task.numeric else model.labels, row, strict=True))
        yield Prediction(how.task.annotations(doc), doc.cats)


def _encoded_pairs(model: Model, texts: Sequence[Record], how: HuggingFace) -> Any:
    sides = [list(side) for side in zip(*(split_pair(each.text) for each in texts), strict=True)]
    lengths = [len(ids) for ids in model.tokenizer(*sides)["input_ids"]]
    _check_lengths(lengths, [each.text for each in texts], model, how)
    return model.tokenizer(*sides, truncation=True, max_length=model.longest_input)


def _check_lengths(
    lengths: Sequence[int], texts: Sequence[str], model: Model, how: HuggingFace
) -> None:
    """Stop at inputs that cannot be read in parts, unless their beginnings are to be scored."""
    limit = model.longest_input
    long = [text for text, length in zip(texts, lengths, strict=True) if length > limit]
    if long and not how.truncate:
        raise InputError(
            f"{len(long):,} of {len(texts):,} text(s) are longer than the {limit:,} wordpieces "
            f"that the model reads. The first begins {long[0][:60]!r}.",
            "Divide them, as into sentences for a translation. Or add --truncate, to score the "
            "model on what it makes of their beginnings.",
        )
    if long:
        sentence = (
            f"As --truncate allows, the model read only the first {limit:,} wordpieces of "
            f"{len(long):,} text(s)."
        )
        how.notes.append(Message("inputs_cut_short", sentence))


def _classify_words(how: HuggingFace, texts: Sequence[Record]) -> Iterator[Prediction]:
    model = _load(how)
    encoded = _in_windows(model, [record.text for record in texts], model.longest_input // 4)
    columns = (encoded["overflow_to_sample_mapping"], encoded["offset_mapping"])
    windows = zip(*columns, _logits(model, encoded), strict=True)
    return tag_words(texts, windows, model.labels, as_entities=how.finds_entities)


def _answer(how: HuggingFace, texts: Sequence[Record]) -> Iterator[Prediction]:
    nlp = spacy.blank("xx")
    nlp.add_pipe("fairtrain_reader", config={"reader": how.name})
    nlp.initialize()
    return Pipeline(nlp, how.task).predict(texts)


def _write(how: HuggingFace, texts: Sequence[Record]) -> Iterator[Prediction]:
    written = iter(_generate(how, [how.prompt + each.text for each in texts if each.text.strip()]))
    for each in texts:
        yield Prediction([Annotation("", quote=next(written) if each.text.strip() else "")])


def _generate(how: HuggingFace, inputs: Sequence[str]) -> list[str]:
    """Let a sequence-to-sequence model write a text for each input, without sampling."""
    import torch

    model = _load(how)
    tokenizer, limit = model.tokenizer, model.longest_input
    lengths = [len(ids) for ids in tokenizer(list(inputs))["input_ids"]]
    _check_lengths(lengths, inputs, model, how)
    has_positions = hasattr(model.network.config, "max_position_embeddings")  # T5 has no such end
    texts: dict[int, str] = {}
    unfinished = 0
    for batch in batches([min(length, limit) for length in lengths], _BATCH_TOKENS // 2):
        encoded = tokenizer(
            [inputs[position] for position in batch],
            truncation=True,
            max_length=limit,
            padding=True,
            return_tensors="pt",
        )
        # The library's own limit of 20 tokens would end most outputs in mid-sentence.
        room = limit if has_positions else max(limit, 2 * min(limit, lengths[batch[0]]))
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
        sentence = (
            f"The model did not end {unfinished:,} output(s), which usually means that it repeats "
            "itself. They are scored as far as it can write."
        )
        how.notes.append(Message("outputs_cut_short", sentence))
    return [texts[position] for position in range(len(inputs))]


_RUN_BY_HEAD = {
    "TokenClassification": _classify_words,
    "SequenceClassification": _classify_texts,
    "QuestionAnswering": _answer,
    "Seq2SeqLM": _write,
}
