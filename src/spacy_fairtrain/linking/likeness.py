"""How well a name fits an entry, by their words alone."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from .forenames import SEXES
from .index import acronym, names_of, quoted_words
from .names import FAMILY, FEMALE, MALE, Name, parse
from .register import Entry

Similar = Callable[[str], Mapping[str, float]]
_BEFORE_SURNAMES = frozenset({"mr", "mrs", "dr", "herr", "frau", "monsieur", "madame", "lord"})
_RANKS = frozenset(
    {"sir", "lord", "lady", "duke", "duchess", "earl", "countess", "marquis", "marchioness"}
    | {"viscount", "viscountess", "baron", "baroness", "king", "queen", "prince", "princess"}
)
_PLAIN = frozenset({"mr", "mrs", "miss"})
_MARRIED, _UNMARRIED = {"mrs", "madame", "frau"}, {"miss", "mademoiselle", "fraulein"}


@dataclass(frozen=True, slots=True)
class Profile:
    """An entry's names, taken apart."""

    names: tuple[Name, ...]
    surname: str
    surnames: frozenset[str]
    forenames: tuple[str, ...]
    words: frozenset[str]
    quoted: frozenset[str]
    titles: frozenset[str]
    sex: str
    is_person: bool
    is_married: bool
    is_fictional: bool
    detail: float
    """How much the register says of it, which goes with how often it is named."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        names, is_person = names_of(entry), entry.kind == "person"
        main = names[0].words
        surnames = [word for part in entry.surnames for word in parse(part).words]
        forenames = [word for part in entry.forenames for word in parse(part).words]
        if not surnames:
            surnames = [x for x in (main[-1:] if is_person else main) if x not in forenames]
        forenames = forenames or [word for word in main if word not in surnames]
        titled = [*names, *map(parse, entry.titles)]
        titles = frozenset(title for name in titled for title in name.titles)
        sexes = (
            FAMILY * (FAMILY in titles or entry.fields.get("type") == "group"),
            entry.fields.get("sex", ""),
            *(name.sex for name in titled),
            *(SEXES.get(word, "") for word in forenames[:1]),
        )
        words = {*surnames, *forenames, *(word for name in names for word in name.words)}
        sex = next((sex for sex in sexes if sex in (FEMALE, MALE, FAMILY)), "")
        has_two_surnames = sex == FEMALE and len(entry.surnames) > 1
        # The short form of "Berlin, Steglitz" must not put it ahead of "Berlin".
        forms = len(names) - sum(
            not is_person and x.words == main[: len(x.words)] for x in names[1:]
        )
        return cls(
            names=tuple(names),
            surname=next((x for x in reversed(main) if x in surnames), "".join(surnames[:1])),
            surnames=frozenset(surnames),
            forenames=tuple(forenames),
            words=frozenset(words),
            titles=titles,
            quoted=frozenset(quoted_words(entry) - words),
            sex=sex,
            is_person=is_person,
            is_married=bool(titles & _MARRIED or {"nee", "geb"} & words or has_two_surnames),
            is_fictional=any("fict" in entry.fields.get(key, "") for key in ("list", "type")),
            detail=math.log(forms) + bool(entry.birth or entry.death or entry.authorities),
        )


def likeness(name: Name, entry: Profile, similar: Similar) -> dict[str, float]:
    """Return the features that are not 0. `weights.py` says what each means."""
    features = _of_words(name, entry, similar)
    features |= {"detail": entry.detail, "fictional": entry.is_fictional}
    if name.words and any(name.words == other.words for other in entry.names):
        features["same_words"] = 1
    if any(name.key == other.key for other in entry.names):
        features["same_name"] = 1
        features["one_word"] = entry.is_person and " " not in entry.names[0].key
    has_surname = features.keys() & {"surname", "other_surname", "titled_initial"}
    if set(name.titles) & _BEFORE_SURNAMES and name.words and not has_surname:
        features["title_without_surname"] = 1
    return features | _of_titles(name, entry)


def _of_words(name: Name, entry: Profile, similar: Similar) -> dict[str, float]:
    if len(name.words) == 1 and (word := name.words[0]) not in entry.words:
        if word in entry.quoted:
            return {"nickname": 1}
        if any(len(other.words) > 1 and word == acronym(other.words) for other in entry.names):
            return {"acronym": 1}
    features: dict[str, float] = {}

    def add(feature: str, amount: float = 1) -> None:
        features[feature] = features.get(feature, 0) + amount

    left, unmatched = set(entry.words), []
    for word in reversed(name.words):
        alike = similar(word) if len(word) > 1 else {}
        other = max(sorted(left.intersection(alike)), key=alike.__getitem__, default=None)
        if other is None:
            unmatched.append(word)
            continue
        left.remove(other)
        add("misspelt", 1 - alike[other])
        if other == entry.surname:
            add("surname")
        elif other in entry.forenames[:1]:
            add("forename")
        else:
            add("other_surname" if other in entry.surnames else "word")
        if entry.sex == FAMILY and word == f"{other}s":
            add("plural")
    for word in unmatched:
        # Initials and abbreviations, on either side
        fitting = [x for x in left if x.startswith(word) or (len(x) == 1 and word.startswith(x))]
        if fitting:
            is_main = entry.surname in fitting or set(entry.forenames[:1]) & set(fitting)
            add("initial" if is_main else "other_initial")
            if name.titles and word == name.words[-1] and entry.surname in fitting:
                add("titled_initial")
            left.remove(min(fitting, key=lambda x: (x not in entry.forenames[:1], x)))
        elif not entry.forenames and "surname" in features and word != name.words[-1]:
            add("unknown_forename")
        else:
            add("wrong_initial" if len(word) == 1 else "wrong_word")
    if "surname" in features and "forename" in features:
        add("full_name")
    if len(name.words) > 1 and name.words[-1] in unmatched and "wrong_word" in features:
        add("wrong_last_word")
    add("words_left_out", math.log1p(len(left.intersection(entry.names[0].words))))
    return features


def _of_titles(name: Name, entry: Profile) -> dict[str, float]:
    titles, features = set(name.titles), {}
    if name.sex and entry.sex:
        features["same_sex" if name.sex == entry.sex else "other_sex"] = 1.0
    elif entry.sex == FAMILY:
        features["family"] = 1
    if titles & entry.titles or (titles & {"lord", "lady"} and entry.titles & _RANKS - {"sir"}):
        features["same_title"] = 1
    elif titles:
        features["other_title"] = bool(entry.titles)
        features["other_rank"] = bool(
            (titles & _RANKS and not entry.titles & _RANKS)
            or (titles & _PLAIN and entry.titles & _RANKS)
        )
        features["other_marriage"] = bool(
            (titles & _UNMARRIED and entry.is_married)
            or (titles & _MARRIED and entry.titles & _UNMARRIED)
        )
    else:
        features["title_left_out"] = bool(entry.names[0].titles)
    if titles & _MARRIED and entry.is_married:
        features["married"] = 1
    return features
