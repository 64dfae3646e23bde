"""Turn the corpus into a DocBin, accounting for every annotation in ledger.csv."""

from spacy_fairtrain import api


def convert(run: api.Run) -> None:
    corpus = api.convert(corpus_file=run.corpus_file)
    corpus.to_disk(run.data)
    run.detail(corpus)


if __name__ == "__main__":
    api.run_step(convert)
