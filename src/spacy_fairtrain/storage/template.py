"""The files of the project template, whether installed from a wheel or run from a checkout."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import unknown
from .files import write_bytes

PACKAGE = Path(__file__).parents[1]
CORPORA = Path("configs/corpora")
# pyproject.toml lists the same for the wheel.
_ENTRIES = (
    "project.yml",
    "configs",
    "scripts",
    "notebooks/first-steps.ipynb",
    "assets/sample.jsonl",
    "assets/litbank-books.csv",
    "assets/wordlists",
)


def template_root() -> Path:
    installed = PACKAGE / "template_files"
    return installed if installed.is_dir() else PACKAGE.parents[1]


def template_files() -> dict[str, Path]:
    root = template_root()
    paths = [
        path for entry in _ENTRIES for path in (root / entry, *sorted((root / entry).rglob("*")))
    ]
    return {
        path.relative_to(root).as_posix(): path
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def own_or_packaged(path: str | Path) -> Path:
    """Return a project's file or, if it has none of that name, the package's where there is one."""
    path = Path(path)
    return path if path.exists() else template_files().get(path.as_posix(), path)


def find_corpus_file(name: str) -> Path:
    """Find a corpus file by its name, in the project or among the package's public corpora."""
    folders = (template_root() / CORPORA, CORPORA)
    files = {path.stem: path for folder in folders for path in sorted(folder.glob("*.y*ml"))}
    if name not in files:
        raise unknown(f"corpus file in {CORPORA.as_posix()} called", name, sorted(files))
    return files[name]


def provide_assets(paths: Iterable[str]) -> None:
    """Copy those of the package's assets, such as word lists, that are named and not yet here."""
    for path in map(Path, paths):
        if path.parts[:1] == ("assets",) and (packaged := own_or_packaged(path)) != path:
            write_bytes(path, packaged.read_bytes())
