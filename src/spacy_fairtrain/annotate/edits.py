"""People correct brat and TEI files where they lie, and a later run must not replace their work."""

from pathlib import Path

from ..corpus.prepare.silver_labels import AS_WRITTEN
from ..errors import InputError, listing
from ..storage.files import digest_path, read_json, write_json


def remember_as_written(export: Path) -> None:
    write_json(export / AS_WRITTEN, _digests(export))


def require_unedited(annotations: Path) -> None:
    renamed = {record.parent for record in annotations.glob(f"[!.]*/{AS_WRITTEN}")}
    exports = sorted({annotations / "brat", annotations / "tei", *renamed})
    for export in filter(Path.is_dir, exports):
        record, present = export / AS_WRITTEN, _digests(export)
        written = read_json(record) if record.is_file() else {}
        if edited := [name for name in present if present[name] != written.get(name)]:
            changed = "changed" if written else f"may have changed (there is no {AS_WRITTEN})"
            raise InputError(
                f"{listing(edited, 3)} {changed} after the export, and the changes would be lost.",
                "Move this folder out of the project's training folder, or delete it.",
                file=export,
            )


def _digests(export: Path) -> dict[str, str]:
    paths = sorted(export.iterdir())
    return {path.name: digest_path(path) for path in paths if not path.name.startswith(".")}
