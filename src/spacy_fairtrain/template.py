"""The files of the project template, whether installed from a wheel or run from a checkout."""

from pathlib import Path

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
    installed = Path(__file__).parent / "template_files"
    return installed if installed.is_dir() else Path(__file__).parents[2]


def own_or_packaged(path: str | Path) -> Path:
    """Return a project's file or, if it has none of that name, the package's where there is one."""
    packaged = template_root() / path
    return packaged if not Path(path).exists() and packaged.is_file() else Path(path)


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
