"""The step `fetch`: downloading a public corpus."""

from pathlib import Path

from ...config.corpus_file import CorpusFile, load_corpus_file
from ...corpus import fetch as downloads
from ...display.console import paragraph
from ...storage.template import find_corpus_file, provide_assets
from ..inputs import files_named
from ..run import Run
from .base import Step, or_with_a_run


def _in_project(run: Run) -> Path:
    _fetch(run.corpus)
    return run.corpus_file


@or_with_a_run(_in_project)
def fetch(corpus: str | Path) -> Path:
    """Download a public corpus into assets/, check its files, and say whom to credit.

    Args:
        corpus: Its name, such as "litbank", or a corpus file with the key `download`.

    Returns:
        The corpus file, for `convert`.
    """
    path = Path(corpus) if Path(corpus).is_file() else find_corpus_file(str(corpus))
    settings = load_corpus_file(path)
    provide_assets(files_named(settings))
    _fetch(settings)
    return path


def _fetch(corpus: CorpusFile) -> None:
    if corpus.download:
        count = downloads.fetch(corpus.download, Path("assets"))
        print(f"Fetched {count:,} file(s). All files match their checksums.")
    lines = {"Credit: ": corpus.credit, "Licence: ": corpus.licence, "": corpus.note}
    for opening, text in lines.items():
        if text:
            print(paragraph(opening + text))


STEPS = [Step(name="fetch", is_skippable=True, makes_its_inputs=True)]
