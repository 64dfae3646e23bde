"""Adding to a source's split what may not go just anywhere: sampled passages, silver labels."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..config.corpus_file import SPLITS, CorpusFile
from ..corpus.shared_texts import first_relatives, text_key
from ..errors import InputError
from ..messages import Message
from ..schema import drawn, is_from_source, is_unchecked
from ..tasks import Task
from .assignment import assign, can_fill, strata_of
from .history import History
from .leaks import Parts, leave_out, leave_out_copies, works_of


def is_sampled_for_testing(doc: Doc) -> bool:
    return drawn(doc).get("role") == "test"


def place_additions(
    parts: Parts, docs: Sequence[Doc], history: History, corpus: CorpusFile, seed: int
) -> list[Message]:
    """Add the rounds' passages and the unchecked Docs to the sets, and return the notes on that."""
    parts["test"] += filter(is_sampled_for_testing, docs)
    if not parts["test"] and corpus.pool:
        raise InputError(
            "No test passage has been annotated yet, so there is nothing to score a model on.",
            "Annotate more passages, with `fairtrain label` or in a batch of `suggest`. After a "
            "change of `unit` or `fresh_start`, the test set begins anew.",
        )
    if not parts["test"]:
        raise InputError(
            "Nobody has checked any of these labels, so a score would only show how well the model "
            "imitates the list or model that made them.",
            "Name the texts as a `pool` in the corpus file, and run: fairtrain label",
        )
    chosen = [doc for doc in docs if drawn(doc).get("role") == "train" and not is_unchecked(doc)]
    for doc, name in zip(chosen, _train_or_dev(chosen, parts, history, corpus, seed), strict=True):
        parts[name].append(doc)
    parts["train"] += filter(is_unchecked, docs)
    left_out = remove_leaks(parts, corpus)
    if not parts["train"] or not parts["dev"]:
        raise InputError(
            "Too little is annotated to train on: that takes training passages from two units or "
            "more.",
            "Annotate more passages, with `fairtrain label` or in a batch of `suggest`.",
        )
    _weigh_test_set(parts, corpus.task_kind)
    notes: list[Message] = []
    if any(map(drawn, docs)):
        sentence = (
            "The rounds' test passages were drawn at random from units that were set aside. Their "
            "other passages were chosen for training, and are never scored."
        )
        notes.append(Message("test_passages_are_random", sentence))
    if left_out:
        sentence = (
            f"{left_out:,} passage(s) are in no set, because they share a unit or a text with the "
            "test or dev set, or have been checked since."
        )
        notes.append(Message("additions_left_out", sentence))
    return notes


def _train_or_dev(
    chosen: Sequence[Doc], parts: Parts, history: History, corpus: CorpusFile, seed: int
) -> list[str]:
    """Return the set of each training passage. Without a source, they also supply the dev set."""
    units = [doc.user_data["unit"] for doc in chosen]
    if parts["dev"]:
        in_dev = {doc.user_data["unit"] for doc in parts["dev"]}
        return ["dev" if unit in in_dev else "train" for unit in units]
    keys = [[doc.user_data["unit"], *works_of(doc)] for doc in chosen]
    ties = [units[first] for first in first_relatives(keys)]
    numbers = {unit: number for number, unit in enumerate(sorted(set(ties)))}
    if len(numbers) < 2:
        return ["dev"] * len(chosen)
    blocks = [numbers[unit] for unit in ties]
    earlier = zip(blocks, history.earlier_sets(chosen), strict=True)
    fixed = {block: SPLITS.index(name) for block, name in earlier if name in ("train", "dev")}
    if not can_fill(2, len(numbers), fixed):
        fixed = {}
    strata, shares = strata_of(chosen, corpus), corpus.split.shares[:2]
    return [SPLITS[part] for part in assign(blocks, strata, shares, seed, fixed=fixed)]


def remove_leaks(parts: Parts, corpus: CorpusFile) -> int:
    """Take out what would give away a held-out text, and return how many Docs that was.

    The source's own split has been seen to, so a unit is shared only with an addition.
    """
    test, dev = parts["test"], parts["dev"]
    sampled_test = list(filter(is_sampled_for_testing, test))
    others = [*parts["train"], *dev]
    sources = list(filter(is_from_source, others))
    additions = [doc for doc in others if not is_from_source(doc)]
    unchecked = list(filter(is_unchecked, others))
    leaks: set[int] = set()
    for docs, held_out in ((sources, sampled_test), (additions, test), (unchecked, dev)):
        leaks |= _same_unit(docs, held_out)
    # Where a passage has been checked since, its unchecked labels would only contradict.
    checked = {text_key([doc.text]) for doc in others if not is_unchecked(doc)}
    leaks |= {id(doc) for doc in unchecked if text_key([doc.text]) in checked}
    return len(leave_out(parts, leaks)) + len(leave_out_copies(parts, corpus))


def _same_unit(docs: Sequence[Doc], held_out: Sequence[Doc]) -> set[int]:
    units = {doc.user_data["unit"] for doc in held_out}
    # A document that is one unit here may be cut into runs there.
    units |= {doc.user_data["id"] for doc in held_out if _is_run(doc)}
    return {id(doc) for doc in docs if doc.user_data["unit"] in units}


def _is_run(doc: Doc) -> bool:
    return bool(doc.user_data["unit"].startswith(f"{doc.user_data['id']}, run "))


def _weigh_test_set(parts: Parts, task: Task) -> None:
    """Give each test Doc the size of its part of the corpus, over the size of that part's sample.

    The source is one such part, and each stratum of the pool is another.
    """
    if not any(map(is_sampled_for_testing, parts["test"])):
        return

    def size(doc: Doc) -> int:
        return 1 if task.keeps_texts_whole else len(doc.text)

    source_size = sum(size(doc) for docs in parts.values() for doc in docs if is_from_source(doc))
    samples: dict[str | None, list[Doc]] = {}
    for doc in parts["test"]:
        samples.setdefault(drawn(doc).get("stratum"), []).append(doc)
    for sample in samples.values():
        weight = drawn(sample[0]).get("stratum_size", source_size) / sum(map(size, sample))
        for doc in sample:
            doc.user_data["sampling_weight"] = weight
