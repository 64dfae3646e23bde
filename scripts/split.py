"""Split into train, dev and test, keeping units whole and labels and groups in balance."""

from spacy_fairtrain.corpus.splitting import split_corpus
from spacy_fairtrain.report.terminal import split_text
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def split(run: Run) -> None:
    splits = split_corpus(run.docs("all"), run.corpus, run.seed)
    splits.to_disk(run.data)
    print(split_text(splits.summary))


if __name__ == "__main__":
    run_step(split)
