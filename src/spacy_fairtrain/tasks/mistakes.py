"""One disagreement between the gold annotation and the model, with its context."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from spacy.tokens import Doc

Mistake = dict[str, Any]
"""The cells of a row of errors.csv that apply to this mistake."""
_CONTEXT_TOKENS = 16
_OPENING_CHARACTERS = 4000


class Mention(NamedTuple):
    """A span, in the gold Doc's tokens."""

    start: int
    end: int
    label: str

    def shared(self, other: "Mention") -> int:
        """Count the tokens that lie in both spans."""
        return max(0, min(self.end, other.end) - max(self.start, other.start))


def mistake_on_text(doc: "Doc", kind: str, **cells: object) -> Mistake:
    """Describe a mistake about a whole text, whose opening is the context."""
    return {"kind": kind, **cells, "context": doc.text[:_OPENING_CHARACTERS], "context_start": 0}


def mistake_on_words(
    doc: "Doc", kind: str, gold: Mention | None, predicted: Mention | None, score: float | None
) -> Mistake:
    """Describe a mistake at one place, with offsets that count from the source text's start."""
    offset = doc.user_data.get("offset", 0)
    mistake: Mistake = {"kind": kind, "confidence": "" if score is None else score}
    edges = []
    for side, mention in (("gold", gold), ("predicted", predicted)):
        if mention:
            span = doc[mention.start : mention.end]
            edges += [span.start, span.end]
            mistake |= {
                f"{side}_label": mention.label,
                f"{side}_text": span.text,
                f"{side}_start": offset + span.start_char,
                f"{side}_end": offset + span.end_char,
            }
    around = doc[max(0, min(edges) - _CONTEXT_TOKENS) : max(edges) + _CONTEXT_TOKENS]
    return mistake | {"context": around.text, "context_start": offset + around.start_char}
