"""Turn the corpus into a DocBin, accounting for every annotation in ledger.csv."""

from spacy_fairtrain.corpus.convert import convert as convert_corpus
from spacy_fairtrain.report.terminal import conversion_text
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def convert(run: Run) -> None:
    conversion = convert_corpus(run.corpus, origin=run.corpus_file)
    conversion.to_disk(run.data)
    print(conversion_text(conversion.summary))


if __name__ == "__main__":
    run_step(convert)
