"""Texts that come as a list of words, with a list of tags or with GLiNER's spans of words."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ...errors import Faults, listing
from ...fields.values import find_any_name, find_name
from ..records import Annotation, Record
from ..tag_schemes import ENTITY_TAG
from .json_records import start_record
from .json_rows import Place, Row
from .options import ReadOptions
from .tagged import TaggedText

_GLINER_WORDS, _GLINER_SPANS = "tokenized_text", "ner"
WORD_NAMES = ("tokens", "words", "tokenized_text", "token", "word", "forms", "form")
_ENTITY_NAMES = ("ner_tags", "ner", "ner_labels", "ne", "iob", "bio", "entities")
_EITHER_NAMES = ("tags", "labels", "tag", "label")
_POS_NAMES = ("upos", "pos_tags", "pos", "xpos")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def words_key(row: Row, options: ReadOptions) -> str | None:
    """Return the key of a row's words, unless the row has a text to which offsets refer."""
    lists = {key: value for key, value in row.items() if _are_strings(value)}
    if not lists or "spans" in row:
        return None
    if options.text and (named := find_name(options.text, lists)):
        return named
    tags = [key for key, value in lists.items() if value and _are_entity_tags(value)]
    text = find_any_name([options.text] if options.text else options.text_names, row)
    usual = find_any_name([*WORD_NAMES, *options.text_names], lists)
    if isinstance(row.get(text or ""), str):
        # Beside a text, the lists count only for their tags. Keywords and topics are lists too.
        is_hugging_faces = usual == "tokens" and ("ner_tags" in row or "tags" in row)
        has_entities = options.wants_spans and (tags or usual == "tokenized_text")
        if not (is_hugging_faces or has_entities or (usual and options.wants_tags)):
            return None
    if usual:
        return usual
    others = [key for key in lists if key not in tags]
    if tags:
        return next((key for key in others if len(lists[key]) == len(lists[tags[0]])), None)
    return others[0] if len(others) > 1 and not text and not any(lists.values()) else None


def record_from_words(place: Place, row: Row, key: str, options: ReadOptions) -> Record:
    words = row[key]
    per_word = {
        name: value
        for name, value in row.items()
        if name != key and isinstance(value, list) and not _is_class(name, options)
    }
    own = {name: value for name, value in row.items() if name != key and name not in per_word}
    record = start_record(place, own | {options.text or "text": ""}, options)
    text = TaggedText(place.file, record, Faults())
    offsets = [text.add_word(word) for word in words]
    text.finish()
    if not (words and (options.wants_spans or options.wants_tags)):
        return record
    name = _tags_key(record, per_word, len(words), options)
    tags = per_word[name]
    is_gliners = name == _GLINER_SPANS or key == _GLINER_WORDS
    if options.wants_spans and is_gliners and all(isinstance(tag, list) for tag in tags):
        record.annotations = [span for item in tags for span in _spans(record, item, offsets)]
        return record
    if any(isinstance(tag, list | dict) for tag in tags):
        problem = f"{name!r} holds spans, and it is unclear how they count the words."
        raise record.error(problem, 'Give "ner": [[first word, last word, label]], as GLiNER does.')
    if len(tags) != len(offsets):
        problem = f"The record has {len(offsets)} tokens, but {len(tags)} tags under {name!r}."
        raise record.error(problem, "`layer` names another key.")
    if not _are_strings(tags):
        problem = f"The tags under {name!r} are numbers, and the file does not hold their names."
        raise record.error(problem, "Export them as names, such as B-PER.")
    for tag, at in zip(tags, offsets, strict=True):
        if options.wants_spans:
            text.add_tag(tag, 0, at, place.line)
        else:
            record.annotations.append(Annotation(tag, *at))
    text.faults.raise_any()
    return record


def as_list(cell: str) -> list[Any] | None:
    """Read a table's cell that holds a list, as JSON, Python or numpy write one."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        # numpy writes no commas, and Python would join such strings into one.
        if not _QUOTED.sub("", cell[1:-1]).strip(", \r\n"):
            items = [ast.literal_eval(item) for item in _QUOTED.findall(cell)]
            return [item.encode("utf-16", "surrogatepass").decode("utf-16") for item in items]
        with_commas = cell if "," in cell else re.sub(r"(?<=\d)\s+(?=\d)", ",", cell)
        value = ast.literal_eval(with_commas)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if not isinstance(value, list):
        return None
    return [list(item) if isinstance(item, tuple) else item for item in value]


def _is_class(name: str, options: ReadOptions) -> bool:
    return options.wants_classes and name in (options.label, "label", "labels")


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _are_entity_tags(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) and ENTITY_TAG.fullmatch(value) for value in values)


def _tags_key(record: Record, lists: Mapping[str, Any], count: int, options: ReadOptions) -> str:
    if options.layer:
        found = [name for name in [find_name(options.layer, lists)] if name]
    elif options.wants_spans:
        usual = find_any_name([*_ENTITY_NAMES, *_EITHER_NAMES], lists)
        tagged = [name for name, tags in lists.items() if tags and _are_entity_tags(tags)]
        is_other_kind = usual and tagged and usual not in tagged and usual in _EITHER_NAMES
        found = [usual] if usual and not is_other_kind else tagged or list(lists)
    else:
        usual = find_any_name([*_POS_NAMES, *_EITHER_NAMES, *_ENTITY_NAMES], lists)
        found = [usual] if usual else [name for name in lists if len(lists[name]) == count]
    if len(found) != 1:
        problem = f"It is unclear which list holds the tags; the lists are {listing(lists)}."
        raise record.error(problem, "Name it as `layer`.")
    return found[0]


def _spans(record: Record, item: list[Any], offsets: list[tuple[int, int]]) -> list[Annotation]:
    """Read GLiNER's [first word, last word, label]."""
    first, last, labels = [*item, None, None, None][:3]
    labels = labels if isinstance(labels, list) else [labels]
    if not (isinstance(first, int) and isinstance(last, int) and _are_strings(labels)):
        raise record.error(
            f"{str(item)[:80]} is no span.", "Expected [first word, last word, label]."
        )
    if not 0 <= first <= last < len(offsets):
        problem = f"The span {str(item)[:80]} does not lie within the {len(offsets)} words."
        raise record.error(problem, "Words count from 0, and the second number is the last word.")
    return [Annotation(label, offsets[first][0], offsets[last][1]) for label in labels]
