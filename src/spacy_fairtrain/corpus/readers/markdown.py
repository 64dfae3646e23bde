"""Markdown, without its marks. Its front matter gives metadata."""

import re

import yaml

from ...storage.sources import SourceFile
from .documents import Document, document_format
from .html import parse_html, shown_text
from .json_rows import as_meta

_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(\w[^\n]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)")
_HTML = (
    "a|abbr|b|big|blockquote|br|center|cite|code|d[dlt]|del|details|div|em|figcaption|figure|font|"
    "h[1-6r]|i|iframe|img|ins|kbd|li|mark|[ou]l|p|pre|q|rp|rt|ruby|s|script|section|small|span|"
    "strong|style|su[bp]|summary|t[dhr]|table|tbody|thead|u"
)
_EDITORS_BRACKET = re.compile(rf"(?i)<(?!/?(?:{_HTML})[\s/>]|!--)")


def extract(file: SourceFile) -> Document:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    document = Document()
    text = "".join(file.lines())
    if front_matter := _FRONT_MATTER.match(text):
        document.meta = _fields(front_matter[1], file)
        text = text[front_matter.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, move_to_end=False, always_match_refs=True)
    parser.add_render_rule("list_item_open", lambda _, tokens, n, *__: _item(tokens[n].info))
    for rule in ("footnote_reference_open", "footnote_reference_close", "footnote_ref"):
        parser.add_render_rule(rule, lambda *_: "")
    markup = re.sub(r"<(/?)s>", r"<\1del>", parser.render(text))
    document.text = shown_text(parse_html(_EDITORS_BRACKET.sub("&lt;", markup), file), document)
    return document


def _item(number: str) -> str:
    """Keep an item's number, which may be a year or a day."""
    return f"<li>{number}. " if number else "<li>"


def _fields(front_matter: str, file: SourceFile) -> dict[str, str]:
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)  # every value stays a string
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        remedy = "Put quotation marks around a value that holds a colon."
        raise file.error("The front matter between the two --- is no valid YAML.", remedy, 2)
    return as_meta(fields)


FORMATS = [document_format("markdown", (".md", ".markdown"), extract)]
