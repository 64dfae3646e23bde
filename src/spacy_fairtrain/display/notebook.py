"""The pieces of HTML by which a result shows itself in a notebook. All text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


def html_block(*parts: str) -> str:
    """Join pieces of HTML. The classes keep a notebook from reading $ in a name as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def html_paragraph(text: object) -> str:
    return _elements("p", [text])


def html_list(items: Iterable[object]) -> str:
    return f"<ul>{_elements('li', items)}</ul>"


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join(f"<tr>{_elements('td', row)}</tr>" for row in rows)
    return f"<table><tr>{_elements('th', header)}</tr>{body}</table>"


def _elements(tag: str, texts: Iterable[object]) -> str:
    return "".join(f"<{tag}>{escape(str(text))}</{tag}>" for text in texts)
