"""Converting CoNLL beside `spacy convert`, as whole commands, and how the time grows."""

import sys
from pathlib import Path

FILE = "litbank-{}.conll"


def ours(path):
    from spacy_fairtrain.config.corpus_file import Reading
    from spacy_fairtrain.corpus.convert import convert

    convert(Reading(source=path, task="ner", lang="en")).to_disk(Path(path).parent / "converted")


def main():
    from harness import WORK, measure, public_corpus, row

    lines = []
    for doc in public_corpus("litbank")[1]:
        lines += ["-DOCSTART- -X- O O", ""] * (doc.user_data["offset"] == 0)
        for token in doc:
            tag = f"{token.ent_iob_}-{token.ent_type_}".rstrip("-")
            lines.append("" if token.is_space else f"{token.text} {tag}")
    WORK.mkdir(exist_ok=True)
    row("words", "spacy convert, CPU seconds", "ours", "spaCy's time over ours")
    for times in (1, 10):
        path = WORK / FILE.format(times)
        path.write_text("\n".join(lines * times), "utf-8")
        peer = measure("-m", "spacy", "convert", path, WORK, "-c", "ner").cpu_seconds
        spent = measure(__file__, path).cpu_seconds
        row(f"{times * sum(map(bool, lines)):,}", peer, spent, peer / spent)


if __name__ == "__main__":
    ours(sys.argv[1]) if sys.argv[1:] else main()
