"""What a reader of the scores of generated text must know."""

from .base import note_kind


@note_kind
def signatures(chrf: str, bleu: str) -> str:
    return f"To cite the scores, sacreBLEU's signatures are: chrF2 {chrf} and BLEU {bleu}"


@note_kind
def empty_outputs(count: int) -> str:
    return f"{count:,} output(s) are empty, and count as wholly wrong."


@note_kind
def accents_composed(count: int) -> str:
    return (
        f"{count:,} text(s) were put in Unicode's usual form (NFC), so that a letter with an "
        "accent is the same however it was stored."
    )


@note_kind
def characters_as_words() -> str:
    return (
        "The references are written without spaces, so each character counts as a word. Do not "
        "compare BLEU, ROUGE-L or the word error rate with those of a language that has spaces."
    )


@note_kind
def too_short_for_bleu() -> str:
    return "BLEU is left out: it counts runs of four words, and no reference is so long."


@note_kind
def empty_lines_skipped(count: int) -> str:
    return f"{count:,} line(s) are empty in every file, and were not scored."
