"""Which suggestions are likelier to save an annotator work than to cost it."""

from collections.abc import Iterable

from ..corpus.records import Annotation

TO_ADD = 2
"""The actions that mark a span: selecting its words, and choosing its label."""
TO_MEND = 1
"""The actions that delete a wrong suggestion, or give it another label."""
BREAK_EVEN = TO_MEND / (TO_ADD + TO_MEND)
"""The chance of being right at which a suggestion saves as much as it costs."""


def worth_suggesting(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Keep the spans whose score, read as their chance of being right, promises a saving."""
    return [each for each in annotations if each.score is None or each.score > BREAK_EVEN]


def marking_actions(suggested: Iterable[Annotation], gold: Iterable[Annotation]) -> int:
    """Count the actions that turn a text's suggestions into its gold."""
    shown, wanted = ({each.key for each in spans} for spans in (suggested, gold))
    wrong, missing = shown - wanted, wanted - shown
    relabelled = {key[:2] for key in wrong} & {key[:2] for key in missing}
    return TO_MEND * len(wrong) + TO_ADD * (len(missing) - len(relabelled))
