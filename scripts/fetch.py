"""Download a public corpus, check its files, and show whom to credit."""

from pathlib import Path

from spacy_fairtrain.console import paragraph
from spacy_fairtrain.corpus import fetch as downloads
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def fetch(run: Run) -> None:
    corpus = run.corpus
    if corpus.download:
        count = downloads.fetch(corpus.download, Path("assets"))
        print(f"Fetched {count:,} file(s). All files match their checksums.")
    else:
        print("Nothing to download.")
    for line in (
        corpus.title,
        corpus.credit and f"Credit: {corpus.credit}",
        corpus.licence and f"Licence: {corpus.licence}",
        corpus.note,
    ):
        if line:
            print(paragraph(line))


if __name__ == "__main__":
    run_step(fetch)
