"""Following a split that the corpus brings with it, as far as that is honest."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..config.corpus_file import SPLITS, CorpusFile
from ..errors import InputError, listing
from ..fields.values import require_name, spelling_key
from ..messages import RERUN, Message
from ..schema import meta_of
from .blocks import find_blocks
from .leaks import Parts, leave_out
from .units import assign_units

_SPLIT_NAMES = {
    "training": "train",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}


def given_sets(docs: Sequence[Doc], corpus: CorpusFile) -> list[str] | None:
    """Return the set that the corpus gives each Doc, or None if it gives no split."""
    if corpus.split.column:
        fields = {key: 0 for doc in docs for key in meta_of(doc)}
        column = require_name("metadata field", corpus.split.column, fields)
        keys = [spelling_key(meta_of(doc).get(column, "")) for doc in docs]
        names = [_SPLIT_NAMES.get(key, key) for key in keys]
    elif isinstance(corpus.source, dict):
        names = [doc.user_data["split"] for doc in docs]
    else:
        return None
    if not {"train", "test"} <= set(names) <= set(SPLITS):
        problem = f"The given split has the parts {listing(sorted(set(names)))}."
        raise InputError(problem, "Put every document in train, dev or test; dev is optional.")
    if corpus.split.fresh_start and not corpus.pool:
        raise InputError("`split.fresh_start` has no effect on a given split.", "Leave it out.")
    return names


def settle_shared_units(parts: Parts, corpus: CorpusFile, unit: str) -> list[Message]:
    """Do with the units that lie in several sets what the corpus file says, or stop."""
    docs = [doc for name in SPLITS for doc in parts[name]]
    units: Sequence[object] = [doc.user_data["unit"] for doc in docs]
    if corpus.task_kind.shares_texts:
        assign_units(docs, corpus.unit, corpus.task_kind)  # a copy that has gone ties nothing
        units = find_blocks(docs, corpus).numbers
    sets = [name for name in SPLITS for _ in parts[name]]
    last_set = dict(zip(units, sets, strict=True))
    shared = [doc for doc, u, name in zip(docs, units, sets, strict=True) if name != last_set[u]]
    if not shared:
        return []
    names = sorted({doc.user_data["unit"] for doc in shared})
    if corpus.split.shared_units == "keep":
        sentence = (
            "Leak: the given split is kept, as `shared_units` says, though it puts the same "
            f"{unit} in several sets: {listing(names, 5)}. The scores compare with others on this "
            f"split, and may be too high for a new {unit}."
        )
        return [Message("leak", sentence, "warning", command=RERUN)]
    if corpus.split.shared_units is None:
        raise InputError(
            f"The given split puts the same {unit} in several sets, so a model would score too "
            f"well: {listing(names, 5)}.",
            "Add `shared_units: leave_out` under `split` in the corpus file, to keep the test "
            "set and train on the others only. To compare with published scores, add "
            "`shared_units: keep`. Or give no split, and one is made.",
        )
    leave_out(parts, set(map(id, shared)))
    sentence = (
        f"The given split has {len(names):,} unit(s) in several sets. Each {unit} is kept only "
        f"where it is held out most: {listing(names, 5)}."
    )
    return [Message("shared_units_left_out", sentence)]
