"""The running text of TEI, as a reader of the edition would have it, and where each word is."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ...fields.values import tidy
from ..ledger import LEFT_OUT
from ..records import Annotation, Record
from . import tei_markup as markup
from .options import ReadOptions
from .tei_markup import HYPHENS, LETTERS, Spelling
from .xml import XML, local_name

LOST_LETTERS = "•"
_SOFT_HYPHEN = "\xad"
_SPACES = re.compile(r"[\t\r\n][ \t\r\n]*| [ \t\r\n]+")
_WORDS = re.compile(r"([^ \t\r\n\xad]+)|[ \t\r\n]+|\xad")
_PHRASES = re.compile(r"([^ \xad](?:[^\xad]*[^ \xad])?)| |\xad")
_ALL = re.compile(r"(?s)(.+)")
_FIRST_HALF = re.compile(rf"({LETTERS})([{HYPHENS}])$")
_SECOND_HALF = re.compile(LETTERS)
_LARGER_THAN_LETTERS = re.compile(r"(?i)word|line|page|leaf|lea[fv]|para|sentence|span")


class Run(NamedTuple):
    """Characters of the running text, and where in the XML they came from."""

    start: int
    text: str
    node: Any
    in_tail: bool
    at: int | None
    """Where they begin in the node's text or tail. None if they stand for the whole element."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass
class RunningText:
    """A walk through one text. The texts within it, if it is divided, become its `parts`."""

    options: ReadOptions
    record: Record
    spelling: Spelling
    dividers: Collection[Any] = ()
    has_joins: bool = False
    """Whether the file says with `join` which of its tokens have no space between them."""
    roots: list[Any] = field(default_factory=list)
    parts: list["RunningText"] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    extents: dict[Any, tuple[int, int]] = field(default_factory=dict)
    left_out: list[tuple[Any, str]] = field(default_factory=list)
    """The elements that are not in the text, each with the reason."""
    _pieces: list[str] = field(default_factory=list)
    """What comes before each run."""
    _held: dict[Any, range] = field(default_factory=dict)
    """Each element's runs, since taking a hyphen out changes the offsets."""
    _space: str = ""
    _is_joined: bool = False
    _is_line_end: bool = False
    _is_after_note: bool = False
    _is_set_apart: bool = False
    _lost_letters: Any = None

    def read(self, roots: Iterable[Any]) -> Self:
        self.roots = list(roots)
        for root in self.roots:
            self._walk(root, preserve=False)
        pairs = zip(self._pieces, self.runs, strict=True)
        self.record.text = "".join([space + run.text for space, run in pairs])
        for element, held in self._held.items():
            end = self.runs[held.stop - 1].end if held.stop else 0
            start = self.runs[held.start].start if held else end
            self.extents[element] = (start, end)
            if label := self._label(element):
                given = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
                span = Annotation(label, start, end, attributes=given, link=markup.pointer(element))
                self.record.annotations.append(span)
        return self

    def _walk(self, element: Any, preserve: bool) -> None:
        name = local_name(element)
        if reason := markup.why_not_text(element, name, self.options.reading):
            self.left_out.append((element, reason))
            self._is_after_note |= name == "note"
        elif self.options.paratext == "leave_out" and markup.is_paratext(element, name):
            words = tidy(" ".join(element.itertext()))[:200]
            reason = "it is front or back matter, a title page or a table of contents"
            self.options.ledger.note(self.record, "paratext", LEFT_OUT, f"<{name}> {words}", reason)
            self.record.is_body_alone = True
        elif element in self.dividers and element not in self.roots:
            record = Record(self.record.id, "", self.record.file, element.sourceline)
            part = RunningText(self.options, record, self.spelling, self.dividers, self.has_joins)
            part.read([element])
            self.parts += [part, *part.parts]
            self._end_block()
        elif name == "speaker" and element.getparent() in self.dividers:
            self.left_out.append((element, "it names the speaker, who is a field of the text"))
        elif name == "gap":
            self._add_gap(element)
        else:
            self._open(element, name)
            self._walk_inside(element, name, preserve)
            self._close(element, name)

    def _walk_inside(self, element: Any, name: str, preserve: bool) -> None:
        if space := element.get(XML + "space"):
            preserve = space == "preserve" and markup.keeps_its_spaces(element)
        first_run, has_text = len(self.runs), markup.holds_text(element, name)
        chosen = markup.chosen_reading(element, name, self.options.reading)
        if has_text and element.text:
            self._add_text(element, False, preserve)
        for child in element:
            if chosen is None or child is chosen:
                self._walk(child, preserve)
            else:
                self.left_out.append((child, f"it is not the reading of its <{name}> that is read"))
            if has_text and child.tail:
                self._add_text(child, True, preserve)
        self._held[element] = range(first_run, len(self.runs))

    def _open(self, element: Any, name: str) -> None:
        if name in markup.BLOCKS or (name == "seg" and _is_paragraph_of_speech(element)):
            self._end_block()
        elif markup.is_inside_word(element):
            self._space, self._is_joined, self._is_line_end = "", True, True
        elif name in markup.LINE_BREAKS:
            self._end_word()
            self._is_line_end = element.get("break") != "yes"
        elif name in markup.SET_APART:
            self._end_word()
        elif element.get("join") in ("left", "both"):
            self._join()

    def _close(self, element: Any, name: str) -> None:
        if name in markup.BLOCKS:
            self._end_block()
        elif element.get("join") in ("right", "both"):
            self._join()
        elif name in markup.SET_APART:
            self._is_set_apart = True
        elif self.has_joins and name in ("w", "pc"):
            self._end_word()

    def _end_block(self) -> None:
        self._space, self._is_joined, self._is_line_end = "\n", False, False

    def _end_word(self) -> None:
        if not self._is_joined:
            self._space = self._space or " "

    def _join(self) -> None:
        if self._space != "\n":
            self._space, self._is_joined = "", True

    def _add_text(self, node: Any, in_tail: bool, preserve: bool) -> None:
        raw, pattern = node.tail if in_tail else node.text, _ALL if preserve else _WORDS
        if not self.options.keeps_offsets and not preserve:  # no word's own place is needed
            raw, pattern = _SPACES.sub(" ", raw), _PHRASES
        for match in pattern.finditer(raw):
            if match[1]:
                self._add(match[1], node, in_tail, match.start())
            elif match[0] != _SOFT_HYPHEN:
                self._end_word()
            elif not self._space:
                self._join()

    def _add_gap(self, gap: Any) -> None:
        """Show lost letters, so that their word stays one word. Any other gap is a space."""
        shown = tidy("".join(gap.itertext()))
        if shown and not shown.strip(LOST_LETTERS):
            self._add(shown, gap, False, None)
        elif _LARGER_THAN_LETTERS.search(f"{gap.get('unit')} {gap.get('extent')}") or shown:
            self._end_word()
        else:
            self._lost_letters = gap

    def _add(self, text: str, node: Any, in_tail: bool, at: int | None) -> None:
        if self._is_set_apart and text[0] not in ".,;:!?)]":
            self._end_word()
        if self._lost_letters is not None:
            self._settle_lost_letters(text)
        if self._is_after_note and self.runs and _parts_words(self.runs[-1].text[-1:], text[0]):
            self._end_word()
        if self._is_line_end and self.runs:
            self._join_broken_word(text)
        space, end = (self._space, self.runs[-1].end) if self.runs else ("", 0)
        self._pieces.append(space)
        self.runs.append(Run(end + len(space), text, node, in_tail, at))
        self._space, self._is_joined, self._is_line_end = "", False, False
        self._is_after_note = self._is_set_apart = False

    def _settle_lost_letters(self, following: str) -> None:
        gap, self._lost_letters = self._lost_letters, None
        if self._space or not self.runs or not following[0].isalnum():
            return
        if _is_in_word(self.runs[-1].text[-1:]):
            self._add(LOST_LETTERS, gap, False, None)
        else:
            self._space = " "

    def _join_broken_word(self, following: str) -> None:
        """Take out the hyphen with which a line ends, if a word goes on in the next."""
        last = self.runs[-1]
        if not last.text.endswith(tuple(HYPHENS)) or not (rest := _SECOND_HALF.match(following)):
            return
        pairs = zip(self._pieces[-4:], self.runs[-4:], strict=True)
        if half := _FIRST_HALF.search("".join(space + run.text for space, run in pairs)[-60:]):
            meaning = self.spelling.meaning(half[1], half[2], rest[0], is_one_word=self._is_joined)
            if meaning != "dash":
                self._space = ""
                hyphen = "-" if meaning == "compound" else ""
                self.runs[-1] = last._replace(text=last.text[:-1] + hyphen)

    def _label(self, element: Any) -> str | None:
        name = local_name(element)
        if not self.options.wants_spans or name not in (
            self.options.elements or markup.NAME_ELEMENTS
        ):
            return None
        return str(element.get("type") or name) if name in ("rs", "name") else name

    def account_for_left_out(self) -> None:
        """Put in the ledger the words and the names that are not in the text."""
        ledger = self.options.ledger
        for element, reason in self.left_out:
            if local_name(element) and (words := tidy("".join(element.itertext()))):
                item = f"{words[:80]!r} on line {element.sourceline}"
                ledger.note(self.record, "text", LEFT_OUT, item, reason)
            for inner in element.iter() if self.options.wants_spans else ():
                if label := self._label(inner):
                    name = tidy("".join(inner.itertext()))[:80]
                    item = f"{label} {name!r} on line {inner.sourceline}"
                    ledger.leave_out_unread(self.record, item, reason)


def _is_in_word(character: str) -> bool:
    return character.isalpha() or any(map(unicodedata.combining, character))


def _parts_words(before: str, after: str) -> bool:
    """Tell whether a note with no space around it stands between two words, and not in one."""
    return (before in tuple(".,;:!?…") and after.isalpha()) or (
        before.islower() and after.isupper()
    )


def _is_paragraph_of_speech(seg: Any) -> bool:
    """Tell whether a <seg> is used as parliamentary records use it, where <u> allows no <p>."""
    parent = seg.getparent()
    is_among_words = (parent.text or "").strip() or (seg.tail or "").strip()
    return local_name(parent) == "u" and not is_among_words
