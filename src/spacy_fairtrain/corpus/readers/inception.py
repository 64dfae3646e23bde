"""What WebAnno TSV and XMI share: the layout of a project export, and choosing a layer."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ...errors import InputError, listing
from ...fields.values import require_name
from ...storage.sources import SourceFile
from ..records import Doubt, Record, Revision
from .base import Format
from .options import ReadOptions

_LABEL_FEATURES = ("value", "label", "PosValue")
_STRUCTURE = {
    *("Token", "Sentence", "Lemma", "MorphologicalFeatures"),
    *("DocumentMetaData", "DocumentAnnotation", "CASMetadata", "TagsetDescription"),
}
_FINISHED = {"FINISHED", "CURATION_FINISHED"}
_AS_IMPORTED = "INITIAL_CAS"
_DESCRIPTION = "exportedproject*.json"
# annotation/<document>/<annotator>.tsv, or a zip or folder in that place which holds an XMI.
_COPY = re.compile(r"(?:^|/)(annotation|curation)/([^/]+)/(?:([^/]+)/)?([^/]+)\.\w+$")
_UNNAMED_ARCHIVE = re.compile(r"(?i)(webanno|inception).*(export|document).*")

ReadCopy = Callable[[SourceFile, ReadOptions], Record]


class _Place(NamedTuple):
    """Whose copy of which document a file of a project export is."""

    document: str
    annotator: str
    curated: bool


def export_format(name: str, read: ReadCopy, recognise: Callable[[SourceFile], bool]) -> Format:
    """Declare a format whose every file is one annotator's copy of a document."""

    def read_file(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
        yield _read_copy(file, options, read)

    return Format(
        name=name,
        read=read_file,
        recognise=recognise,
        settings=("layer",),
        plain_texts="unwanted",
        leftovers=_imported_files,
    )


def _imported_files(files: Sequence[SourceFile]) -> set[PurePosixPath]:
    """Find the files in a project export's source/ folder, which are nobody's work."""
    roots = {file.path.parent for file in files if file.path.match(_DESCRIPTION)}
    for file in files:
        if copy := _COPY.search(file.path.as_posix()):
            roots.add(PurePosixPath(file.path.as_posix()[: copy.start()]))
    folders = {root / "source" for root in roots}
    return {file.path for file in files if not folders.isdisjoint(file.path.parents)}


def _read_copy(file: SourceFile, options: ReadOptions, read: ReadCopy) -> Record:
    """Read one annotator's copy of a document, and tell how far the work on it has come."""
    record, place = read(file, options), _place_of(file)
    if place is None:
        record.annotator = str(file.path.parent)
        record.if_empty = Doubt("it has no annotation, and may never have been done", keep=True)
        return record
    record.id = PurePosixPath(place.document).stem
    record.annotator, record.curated = place.annotator, place.curated
    if not options.annotated:  # every copy has the same text
        record.revision = Revision((place.document, record.text), (file.name,))
        return record
    states = _states(file, options)
    state = states.get((place.document, "" if place.curated else place.annotator), "")
    if place.annotator == _AS_IMPORTED:
        record.unusable = "it is the copy as imported, before anyone annotated it"
    elif state == "IGNORE":
        record.unusable = "the document was locked for this annotator"
    elif state not in _FINISHED:
        if record.annotations and _is_as_imported(file, record, options, read):
            record.unusable = "this copy is still as it was imported, and is not marked as finished"
        record.if_empty = Doubt("it has no annotation, and may only have been opened", keep=False)
        if states:  # a team that has marked nothing as finished does not use the mark
            nothing_finished = _FINISHED.isdisjoint(states.values())
            record.unfinished = Doubt("it is not marked as finished", keep=nothing_finished)
    return record


def _place_of(file: SourceFile) -> _Place | None:
    copy = _COPY.search(file.path.as_posix())
    if copy is None:  # the folder annotation/ itself may have been named
        copy = _COPY.search(file.name.replace("\\", "/"))
        if copy is None or "." not in copy[2]:
            return None
    kind, document, archive, name = copy.groups()
    if archive and not _UNNAMED_ARCHIVE.fullmatch(archive):
        name = archive.removesuffix(".zip")
    return _Place(document, name, kind == "curation")


def _states(file: SourceFile, options: ReadOptions) -> dict[tuple[str, str], str]:
    """Read from the project's description the state of each (document, annotator or "")."""
    if "inception" not in options.parsed:
        descriptions = [other for other in file.siblings.values() if other.path.match(_DESCRIPTION)]
        options.parsed["inception"] = {
            other.path.parent: _read_states(other) for other in descriptions
        }
    by_project = options.parsed["inception"]
    return next((by_project[root] for root in file.path.parents if root in by_project), {})


def _read_states(description: SourceFile) -> dict[tuple[str, str], str]:
    try:
        project = json.loads(description.text())
        entries = [*project.get("source_documents", []), *project.get("annotation_documents", [])]
        return {(entry["name"], entry.get("user", "")): entry["state"] for entry in entries}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise description.error("The file is damaged.", "Export the project again.") from None


def _is_as_imported(file: SourceFile, record: Record, options: ReadOptions, read: ReadCopy) -> bool:
    """Tell whether a copy has just the annotations that the document was uploaded with."""
    name, place = f"{_AS_IMPORTED}{file.suffix}", _place_of(file)
    candidates = [file.path.with_name(name), file.path.parent.parent / _AS_IMPORTED / name]
    if place and file.suffix == PurePosixPath(place.document).suffix:
        candidates += [root / "source" / place.document for root in file.path.parents]
    imported = next((file.siblings[path] for path in candidates if path in file.siblings), None)
    if imported is None:
        return False
    try:
        return read(imported, options).annotations == record.annotations
    except InputError:  # it was uploaded in another format
        return False


def choose_layer(
    file: SourceFile, layers: Mapping[str, Sequence[str]], options: ReadOptions
) -> tuple[str, str] | None:
    """Choose the layer and feature that hold the labels. `layer` is Layer or Layer.feature."""
    wanted, _, feature = (options.layer or "").partition(".")
    if wanted:  # a document's file leaves out the layers that it does not use
        names = [name for name in layers if name == wanted]
    else:
        annotated = [name for name in layers if name not in _STRUCTURE]
        names = [name for name in annotated if (name == "POS") == options.wants_tags]
    if not names:
        return None
    if len(names) > 1:
        raise file.error(
            f"The layers {listing(names)} could each be meant.", "Name one as `layer`."
        )
    features = layers[names[0]]
    if feature:
        return names[0], require_name("feature", feature, features, file=file.name)
    usual = [name for name in _LABEL_FEATURES if name in features]
    if not usual and len(features) > 1:
        problem = f"Any of the features {listing(features)} could be the label."
        raise file.error(problem, f"Set `layer` to {names[0]}.{features[0]} or another.")
    return names[0], next(iter([*usual, *features]), "")
