"""The places that are named, as GeoJSON (RFC 7946), and those that cannot be put on a map."""

from collections.abc import Sequence
from pathlib import Path

from ..storage.files import write_json
from .entities import Entity, columns_of, write_entities

MAP, UNMAPPED = "places.geojson", "places-without-coordinates.csv"
_NOT_PROPERTIES = ("kind", "birth", "death", "latitude", "longitude")


def is_on_map(place: Entity) -> bool:
    latitude, longitude = place.entry.latitude, place.entry.longitude
    if latitude is None or longitude is None:
        return False
    return abs(latitude) <= 90 and abs(longitude) <= 180


def write_places(folder: Path, places: Sequence[Entity]) -> None:
    mapped = list(filter(is_on_map, places))
    names = [name for name in columns_of(mapped) if name not in _NOT_PROPERTIES]
    features = [
        {
            "type": "Feature",
            "id": place["id"],
            "geometry": {"type": "Point", "coordinates": [place["longitude"], place["latitude"]]},
            "properties": {name: place.get(name) for name in names},
        }
        for place in map(Entity.columns, mapped)
    ]
    write_json(folder / MAP, {"type": "FeatureCollection", "features": features})
    write_entities(folder / UNMAPPED, [place for place in places if not is_on_map(place)])
