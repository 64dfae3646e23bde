"""Labels that a list or a model made, and that nobody has checked."""

from collections.abc import Sequence
from pathlib import Path

from ..files import digest_path, read_json
from .ledger import NOTED, Ledger
from .records import Record

AS_WRITTEN = ".as-written.json"
"""In a folder that `annotate` exported, the digest of each file as it was written."""
AS_EXPORTED = (
    "it is model-labelled, and has not changed since `annotate` wrote it (if you have checked "
    f"every text there, delete {AS_WRITTEN} from its folder)"
)


class Exports:
    """Recognises the brat and TEI files that are still as `annotate` wrote them."""

    def __init__(self) -> None:
        self.digests: dict[Path, dict[str, str]] = {}

    def is_as_written(self, name: str) -> bool:
        path = Path(name)
        if path.suffix not in (".ann", ".xml"):
            return False
        if path.parent not in self.digests:
            record = path.parent / AS_WRITTEN
            self.digests[path.parent] = read_json(record) if record.is_file() else {}
        written = self.digests[path.parent].get(path.name)
        return written is not None and written == digest_path(path)


def settle_unchecked(records: Sequence[Record], ledger: Ledger) -> list[Record]:
    """Leave out the unchecked copies of checked texts, and put the others in the ledger."""
    checked = {record.text for record in records if not record.unchecked}
    kept = []
    for record in records:
        if record.unchecked and record.text in checked:
            ledger.leave_out_record(record, "a checked copy takes its place")
            continue
        if record.unchecked:
            reason = f"{record.unchecked}, so it may train a model, but never scores one"
            ledger.cautions.add(reason)
            ledger.note(record, "document", NOTED, record.text[:80], reason)
        kept.append(record)
    return kept
