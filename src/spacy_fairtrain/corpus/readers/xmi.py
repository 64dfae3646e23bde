"""UIMA CAS XMI, INCEpTION's recommended export."""

import io
import warnings
from typing import Any

from ...storage.sources import SourceFile
from ..records import Annotation, Record
from .inception import choose_layer, export_format
from .options import ReadOptions
from .xml import parse_xml, root_name


def _read(file: SourceFile, options: ReadOptions) -> Record:
    cas = _load(file)
    record = Record(file.path.stem, cas.sofa_string or "", file.name)
    layers: dict[str, list[Any]] = {}
    for item in cas.select("uima.tcas.Annotation"):
        layers.setdefault(item.type.short_name, []).append(item)
    record.sentence_starts = sorted(sentence.begin for sentence in layers.get("Sentence", []))
    declared = {name: list(items[0].type.all_features) for name, items in layers.items()}
    features = {
        name: [each.name for each in own if each.rangeType.name == "uima.cas.String"]
        for name, own in declared.items()
        if not any(each.name == "Governor" for each in own)  # a relation
    }
    if options.wants_tags:  # each coarse tag has a type of its own
        tag_types = [name for name in features if "PosValue" in features[name]]
        layers["POS"] = [item for name in tag_types for item in layers[name]]
        features["POS"] = ["PosValue", "coarseValue"]
    else:
        features = {name: names for name, names in features.items() if "PosValue" not in names}
    wants_labels = options.wants_spans or options.wants_tags
    if wants_labels and (chosen := choose_layer(file, features, options)):
        layer, feature = chosen
        for item in layers[layer]:
            if not 0 <= item.begin <= item.end <= len(record.text):
                raise file.error(
                    f"The span at {item.begin}-{item.end} does not lie within the text."
                )
            others = {
                name: item[name] for name in features[layer] if name != feature and item[name]
            }
            label = (item[feature] or "") if feature else layer
            record.annotations.append(Annotation(label, item.begin, item.end, attributes=others))
    return record


def _load(file: SourceFile) -> Any:
    try:
        import cassis
    except ImportError:
        remedy = 'Run `pip install ".[inception]"` in the folder of spacy-fairtrain\'s source.'
        raise file.error("Reading XMI needs the extra `inception`.", remedy) from None
    names = ("TypeSystem.xml", "typesystem.xml")
    places = (folder / name for folder in file.path.parents for name in names)
    types = next((file.siblings[place] for place in places if place in file.siblings), None)
    if types is None:
        raise file.error(
            "TypeSystem.xml is missing.", "Name the folder or zip that holds both files."
        )
    for part in (types, file):
        if parse_xml(part).getroottree().docinfo.doctype:
            raise part.error("XMI with a DOCTYPE is not read.", "Export the file again.")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Not mapping")  # an offset that fits no character
            typesystem = cassis.load_typesystem(io.BytesIO(types.content()))
            return cassis.load_cas_from_xmi(io.BytesIO(file.content()), typesystem=typesystem)
    except Exception as error:  # cassis has no error class of its own
        raise file.error(f"The XMI cannot be read: {error!r}.", "Export it again.") from None


FORMATS = [export_format("xmi", _read, lambda file: root_name(file) == "XMI")]
