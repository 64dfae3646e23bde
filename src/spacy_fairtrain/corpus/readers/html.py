"""HTML, as the text that a browser shows. Word, EPUB and Markdown also come this way."""

import re
from typing import Any

from lxml import etree

from ...storage.sources import SourceFile
from .documents import Document, document_format

_PARAGRAPHS = (
    "address article aside blockquote caption center details dialog div dl fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend main ol p pre section summary "
    "table ul"
)
_GAPS = (
    dict.fromkeys(_PARAGRAPHS.split(), "\n\n")
    | dict.fromkeys(["li", "dt", "dd", "tr"], "\n")
    | dict.fromkeys(["td", "th"], "\t")
)
_BY_WIDTH = ["", " ", "\t", "\n", "\n\n"]
_NO_TEXT = {
    *("title", "script", "style", "template", "rp", "annotation", "annotation-xml"),
    *("desc", "metadata", "iframe", "audio", "video", "canvas", "noembed", "noframes"),
}
_NAVIGATION, _HIDDEN = "it is a page's navigation or frame", "hidden text is not shown to a reader"
_NOTE_MARK = "a note's mark is no running text"
_BY_TAG = {
    **dict.fromkeys(["nav", "button", "select", "noscript"], _NAVIGATION),
    "del": "it is marked as deleted",
    "rt": "a pronunciation above a word is no running text",
}
_BY_ROLE = {
    **dict.fromkeys(["navigation", "banner", "contentinfo", "search"], _NAVIGATION),
    **dict.fromkeys(["pagebreak", "pagenum", "pageno"], "a page number is no running text"),
    **dict.fromkeys(["noteref", "fnanchor", "footnote-ref", "footnoteref"], _NOTE_MARK),
    **dict.fromkeys(["backlink", "footnote-back", "footnote-backref"], _NOTE_MARK),
    "mw-editsection": _NAVIGATION,
}
_LONGEST_MARK = 20
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*)((?:\s[^<>]*)?)/>")
_SPACES = re.compile(r"[ \t\r\n\f]+")


def extract(file: SourceFile) -> Document:
    document = Document()
    root = parse_html(file.text(), file)
    if title := " ".join((root.findtext("head/title") or "").split()):
        document.meta["title"] = title
    _leave_out_frame(root, document)
    document.text = shown_text(root, document)
    return document


def parse_html(markup: str, file: SourceFile) -> Any:
    # HTML's parser would take XHTML's <title/> for an opening tag, and stop at an early </html>.
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", re.sub(r"(?i)</(body|html)\s*>", "", markup))
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, no_network=True
    )
    root = etree.fromstring(markup.encode() + b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        problem = f"The HTML cannot be read to its end: {error.message.split(',')[0].strip()}."
        raise file.error(problem, "Open it in a browser, and save it as text.", error.line)
    return etree.Element("html") if root is None else root


def shown_text(root: Any, document: Document) -> str:
    """Return the text, with an empty line between paragraphs and a tab between a table's cells."""
    text = _Text()
    walk = etree.iterwalk(root, events=("start", "end"))
    preformatted = cells = 0
    for event, element in walk:
        tag, step = element.tag, 1 if event == "start" else -1
        preformatted += step * (tag == "pre")
        gap = _GAPS.get(tag, "")
        is_cell = tag in ("td", "th")
        cells += step * is_cell
        if not (cells and gap and not is_cell and text.gap == "\t"):
            text.part(gap, replace=is_cell and event == "end")
        if event == "end":
            text.add(element.tail, verbatim=preformatted > 0)
        elif tag == "br":
            text.part("\n\n" if "\n" in text.gap else "\n")
        elif tag in _NO_TEXT:
            walk.skip_subtree()
        elif reason := _reason_to_leave_out(element):
            document.leave_out(_words(element), reason)
            walk.skip_subtree()
        elif tag == "img":
            text.add(_initial(element))
        else:
            text.add(element.text, verbatim=preformatted > 0)
    return "".join(text.pieces).strip()


class _Text:
    """Pieces of text, between which only the widest of the gaps that were asked for is put."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.gap = ""

    def part(self, gap: str, *, replace: bool = False) -> None:
        self.gap = gap if replace else max(self.gap, gap, key=_BY_WIDTH.index)

    def add(self, text: str | None, *, verbatim: bool = False) -> None:
        if not text:
            return
        text = text.replace("\r\n", "\n") if verbatim else _SPACES.sub(" ", text)
        words = text if verbatim else text.strip(" ")
        self.part(" " if text[0] == " " and not verbatim else "")
        if words.strip() or (words and "\n" not in self.gap):
            self.pieces += [self.gap, words]
            self.gap = " " if text[-1] == " " and not verbatim else ""


def _reason_to_leave_out(element: Any) -> str:
    if reason := _BY_TAG.get(element.tag):
        return reason
    if not element.attrib or element.tag in ("html", "body"):  # which a script may hide at first
        return ""
    style = element.get("style", "").replace(" ", "").lower()
    if "display:none" in style or "visibility:hidden" in style or "hidden" in element.attrib:
        return _HIDDEN
    names = " ".join(element.get(key, "") for key in ("role", "epub:type", "class")).lower()
    for name in names.replace("doc-", "").split():
        reason = _BY_ROLE.get(name, "")
        is_declared = name in element.get("role", "") or name == "mw-editsection"
        # A class can mean anything, and some books wrap a whole page in a "pagebreak".
        if reason and (is_declared if reason == _NAVIGATION else _is_short(element)):
            return reason
    return _NOTE_MARK if _is_note_mark(element) else ""


def _is_short(element: Any) -> bool:
    words = _words(element).strip()
    return len(words) <= _LONGEST_MARK and bool(re.search(r"\d|^\W*(\w|[ivxlc]+)?\W*$", words))


def _is_note_mark(element: Any) -> bool:
    """Tell whether it is a raised or bracketed number that links to a note, or the link back."""
    if element.tag != "a" or "#" not in element.get("href", ""):
        return False
    words = _words(element).strip()
    is_raised = element.getparent().tag == "sup" or element.find("sup") is not None
    pattern = r"\[?(\d{1,4}|[a-z*†‡])\]?" if is_raised else r"\[\d{1,4}\]|[↑↩]\ufe0e?"
    return bool(re.fullmatch(pattern, words))


def _initial(image: Any) -> str:
    """Return the letter for which an ornamented initial stands."""
    letter = image.get("alt", "").strip()
    is_initial = re.fullmatch(r"\W?\w", letter) and letter.isupper()
    return letter if is_initial and (image.tail or "")[:1].isalpha() else ""


def _words(element: Any) -> str:
    return " ".join(element.xpath(".//text()[not(parent::script or parent::style)]"))


def _leave_out_frame(root: Any, document: Document) -> None:
    """Empty what a site puts around each page: the headers, footers and sidebars with links."""
    content = "self::main or @role='main' or self::article"
    frames = root.xpath(
        "//*[self::header or self::footer or self::aside][.//a[not(starts-with(@href, '#'))]]"
        f"[not(ancestor::*[{content} or self::section or self::blockquote])][not(.//*[{content}])]"
    )
    for frame in frames:
        document.leave_out(_words(frame), _NAVIGATION)
        frame.clear(keep_tail=True)


FORMATS = [document_format("html", (".html", ".htm", ".xhtml"), extract)]
