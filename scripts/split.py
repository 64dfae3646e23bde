"""Split into train, dev and test, keeping units whole and labels and groups in balance."""

from spacy_fairtrain import api


def split(run: api.Run) -> None:
    sets = api.split(api.Corpus.of(run), seed=run.seed)
    sets.to_disk(run.data)
    run.detail(sets)


if __name__ == "__main__":
    api.run_step(split)
