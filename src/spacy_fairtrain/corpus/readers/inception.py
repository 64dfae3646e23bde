"""What WebAnno TSV and XMI share: the layout of a project export, and choosing a layer."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from ...errors import listing
from ...values import require_name
from ..records import Record
from ..sources import SourceFile
from .options import ReadOptions

_LABEL_FEATURES = ("value", "label", "PosValue")
_STRUCTURE = {
    "Token",
    "Sentence",
    "Lemma",
    "DocumentMetaData",
    "DocumentAnnotation",
    "CASMetadata",
    "TagsetDescription",
    "MorphologicalFeatures",
}


def start_copy(file: SourceFile, text: str) -> Record:
    """An export has annotation/<document>/<annotator> and curation/<document>/CURATION_USER."""
    record = Record(file.path.stem, text, file.name, annotator=str(file.path.parent))
    parts = file.path.parts
    for index, part in enumerate(parts[:-2]):
        if part in ("annotation", "curation"):
            record.id = PurePosixPath(parts[index + 1]).stem
            record.annotator = PurePosixPath(parts[index + 2]).stem
            record.curated = part == "curation"
    if file.path.stem == "INITIAL_CAS":
        record.unusable = "it is the copy as imported, before anyone annotated it"
    return record


def choose_layer(
    file: SourceFile, layers: Mapping[str, Sequence[str]], options: ReadOptions
) -> tuple[str, str] | None:
    """The layer and the feature that hold the labels. `layer` may be Layer or Layer.feature."""
    wanted, _, feature = (options.layer or "").partition(".")
    if wanted in layers or not wanted:
        names = (
            [wanted]
            if wanted
            else [
                name
                for name in layers
                if name not in _STRUCTURE and (name == "POS") == options.wants_tags
            ]
        )
    else:
        names = []  # a document's file leaves out the layers that it does not use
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
