"""Setting units of the pool aside for testing, before any model has an opinion of them."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Literal

from ..errors import InputError
from ..labelling.entries import Design
from .pool import FEWEST_UNITS, Census

Role = Literal["train", "test"]
Group = tuple[str, str]
"""An attribute and one of its groups."""

_MOST_STRATA = 8


def random_number(salt: int, *key: object) -> float:
    """Return a number between 0 and 1 that looks random, and is the same in every round."""
    digest = hashlib.blake2b(repr((salt, *key)).encode(), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64


def require_enough_units(count: int) -> None:
    if count < FEWEST_UNITS:
        raise InputError(
            f"The pool has only {count} unit(s), and it takes {FEWEST_UNITS} to keep some for "
            "training and some for testing.",
            "Name a smaller `unit`, or none, or add texts.",
        )


def extended(
    design: Design, census: Census, known: Mapping[str, Role], share: float, round_number: int
) -> Design:
    """Give a role and a stratum to each unit of the pool that has none yet.

    A stratum is a combination of groups. Each sets aside its share of units at random, and two at
    least, so that a small group is tested too. `known` are the roles that are settled already.
    """
    units = {key: (known.get(key, role), stratum) for key, (role, stratum) in design.units.items()}
    leader = _leaders(census, units)
    known = {leader[key]: role for key, role in known.items() if key in leader} | dict(known)
    new = [key for key in census.units if key not in units and leader[key] == key]
    if not units and not known:
        require_enough_units(len(new))
    for key in new:
        unit = census.units[key]
        if unit.text in census.copies.collections and unit.longest == unit.characters:
            known.setdefault(key, "train")  # nothing is drawn from it, so it would test nothing
    if units and len(new) < FEWEST_UNITS:  # too few for a stratum, so they join the largest
        stratum = max(design.strata, key=design.strata.__getitem__)
        for key in new:
            role: Role = "test" if random_number(design.salt, key) < share else "train"
            units[key] = (known.get(key, role), stratum)
    else:
        for name, keys in _strata(new, census).items():
            roles = _roles(keys, known, share, design.salt)
            units |= {key: (roles[key], f"round {round_number}: {name}") for key in keys}
    for key in census.units:
        role, stratum = units[leader[key]]
        units.setdefault(key, (known.get(key, role), stratum))
    return with_units(design, units, census)


def _leaders(census: Census, placed: Collection[str]) -> dict[str, str]:
    """Return for each unit the spelling of its name that decides its role."""
    first: dict[str, str] = {}
    for key in (*placed, *sorted(census.units)):
        first.setdefault(census.same_units.get(key, key), key)
    return {key: first[census.same_units.get(key, key)] for key in census.units}


def _strata(keys: list[str], census: Census) -> dict[str, list[str]]:
    """Sort units by their combination of groups. Small combinations share one stratum."""
    cells: dict[str, list[str]] = {}
    for key in keys:
        groups = census.groups_of(census.units[key].values)
        cells.setdefault(", ".join(map(" = ".join, groups.items())) or "all", []).append(key)
    by_size = sorted(cells, key=lambda name: (-len(cells[name]), name))
    large = [name for name in by_size[:_MOST_STRATA] if len(cells[name]) >= FEWEST_UNITS]
    strata = {name: cells[name] for name in large}
    if rest := [key for name in by_size if name not in strata for key in cells[name]]:
        home = large[-1] if large and len(rest) < FEWEST_UNITS else "others"
        strata[home] = strata.get(home, []) + rest
    return strata


def _roles(keys: list[str], known: Mapping[str, Role], share: float, salt: int) -> dict[str, Role]:
    wanted = min(max(2, round(share * len(keys))), max(1, len(keys) - 2))
    roles = {key: known[key] for key in keys if key in known}
    missing = wanted - Counter(roles.values())["test"]
    free = sorted(set(keys) - set(roles), key=lambda key: random_number(salt, key))
    for place, key in enumerate(free):
        roles[key] = "test" if place < missing else "train"
    return roles


def focused(design: Design, census: Census, group: Group) -> tuple[Design, set[str]]:
    """Return a design in which a group has strata of its own, and the names of those strata.

    More can then be drawn from that group alone, and the weights still hold.
    """
    attribute, wanted = group
    members = {
        key
        for key, unit in census.units.items()
        if census.groups_of(unit.values)[attribute] == wanted
    }
    mixed = {design.units[key][1] for key in census.units if key not in members}
    units = dict(design.units)
    for key in members:
        role, stratum = units[key]
        if stratum in mixed:
            units[key] = (role, f"{stratum}, of which {attribute} = {wanted}")
    return with_units(design, units, census), {units[key][1] for key in members}


def with_units(design: Design, units: dict[str, tuple[Role, str]], census: Census) -> Design:
    """Return the design with these units, and with each stratum's size in today's pool."""
    sizes = Counter[str]()
    for key, unit in census.units.items():
        if key in units:
            sizes[units[key][1]] += unit.size
    texts = {key: unit.text for key, unit in census.units.items()}
    return design.model_copy(update={"units": units, "texts": texts, "strata": dict(sizes)})
