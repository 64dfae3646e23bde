"""Finding the field that ought to be the unit, where the corpus file names none."""

from collections import Counter
from collections.abc import Mapping, Sequence

from spacy.tokens import Doc

from ..config.corpus_file import SPLITS, CorpusFile
from ..errors import InputError
from ..fields.unit_fields import names_an_author, unit_fields
from ..fields.unit_names import same_names
from ..schema import meta_of
from .confounds import authors_that_fix_the_label, fields_that_fix_the_label
from .units import by_document

Values = Mapping[str, Mapping[str, int]]
"""For each field, the number of documents with each value."""

_OF_OCR_PAGES = "ocr_confidence"


def candidate_fields(fields: Sequence[str], corpus: CorpusFile) -> list[str]:
    """List the fields whose names make them a unit. Pages of OCR lie in their volume's folder."""
    candidates = unit_fields(fields)
    if corpus.label and names_an_author(corpus.label):  # the model is to tell the authors apart
        candidates = [name for name in candidates if not names_an_author(name)]
    if _OF_OCR_PAGES in fields and "folder" in fields:
        candidates.append("folder")
    return [name for name in candidates if name != corpus.split.column]


def values_in(docs: Sequence[Doc], corpus: CorpusFile) -> dict[str, Counter[str]]:
    """Count the values of the candidate fields."""
    metadata = [meta_of(passages[0]) for passages in by_document(docs).values()]
    fields = list(dict.fromkeys(name for meta in metadata for name in meta))
    return {
        name: Counter(meta[name] for meta in metadata if meta.get(name, "").strip())
        for name in candidate_fields(fields, corpus)
    }


def best_unit(values: Values, fewest: int = len(SPLITS)) -> str | None:
    """Return the first field that has enough units to split by, and some with several documents."""
    for name in _in_order(values):
        if fewest <= count_units(values[name]) < sum(values[name].values()):
            return name
    return None


def first_unit(values: Values, fewest: int) -> str | None:
    """Return the best unit or, since a corpus may grow, one that has a document each so far."""
    enough = (name for name in _in_order(values) if count_units(values[name]) >= fewest)
    return best_unit(values, fewest) or next(enough, None)


def count_units(values: Mapping[str, int]) -> int:
    return len(set(same_names(values).values()))


def _in_order(values: Values) -> list[str]:
    """Put authors before volumes, however the fields were met."""
    return list(dict.fromkeys([*unit_fields(values), *values]))


def require_a_decision(docs: Sequence[Doc], corpus: CorpusFile) -> None:
    """Stop if a field shows that the units would leak, and the corpus file is silent on that."""
    if corpus.unit and corpus.split.shared_units != "keep":
        for author, share in authors_that_fix_the_label(docs, corpus).items():
            raise InputError(
                f"The label is largely fixed by the {author} ({share:.0%} of its variation), and "
                f"one {author} has several of the units. A model would only learn to recognise "
                "that, and score too well.",
                f"Set `unit: {author}` in the corpus file. If the scores need not hold for any "
                "others, set `split: {shared_units: keep}`.",
            )
    if corpus.has_decided_on_a_unit:
        return
    if field := best_unit(values_in(docs, corpus)):
        raise undecided_unit(field)
    for field, share in fields_that_fix_the_label(docs, corpus).items():
        raise InputError(
            f"No `unit` is named, and the label is largely fixed by the field {field!r} "
            f"({share:.0%} of its variation). If that is who wrote a text or where it comes from, "
            "a model would only learn to recognise it, and score too well.",
            _remedy(field),
        )


def undecided_unit(field: str, *, of_a_pool: bool = False) -> InputError:
    on_rounds = " With a new unit, earlier rounds still train, and the test set begins anew."
    return InputError(
        f"No `unit` is named, but several documents have the same {field}. A model that is trained "
        "on some of them and tested on the others scores too well.",
        _remedy(field) + (on_rounds if of_a_pool else ""),
    )


def _remedy(field: str) -> str:
    return (
        f"Set `unit: {field}` in the corpus file (for `init`, --unit), to keep each in one set. "
        "If the scores need not hold for any others, set `unit: none`."
    )
