"""Persons' names as catalogues write them: "Bell, Mary (née Martin), Lady, 1815-1850"."""

import math
import re
from dataclasses import dataclass, field

from ...fields.dates import parse_date
from ...fields.values import tidy

_RANKS = {
    *("king", "queen", "emperor", "empress", "prince", "princess", "duke", "duchess", "earl"),
    *("marquis", "marquess", "marchioness", "count", "countess", "viscount", "viscountess"),
    *("baron", "baroness", "lord", "lady", "pope", "bishop", "archbishop", "cardinal"),
    *("kaiser", "kaiserin", "könig", "königin", "herzog", "herzogin", "fürst", "fürstin", "prinz"),
    *("prinzessin", "graf", "gräfin", "freiherr", "freifrau", "freiin", "papst", "bischof"),
    *("roi", "reine", "duc", "duchesse", "marquise", "comte", "comtesse", "vicomte", "baronne"),
    *("princesse", "conte", "contessa", "duca", "marchese", "conde", "duque", "marqués", "barón"),
}
_TITLES = _RANKS | {
    *("mr", "mrs", "ms", "miss", "sir", "dame", "dr", "doctor", "prof", "professor", "rev"),
    *("reverend", "capt", "captain", "col", "colonel", "lieut", "lieutenant", "major", "general"),
    *("admiral", "saint", "hon", "herr", "frau", "fräulein", "frl", "madame", "mme", "monsieur"),
    *("mademoiselle", "mlle", "abbé", "chevalier", "doña", "signor", "signora"),
}
_PARTICLES = {
    *("von", "vom", "zu", "van", "van't", "ten", "ter", "der", "den", "de", "d'", "du", "des"),
    *("la", "le", "di", "da", "del", "della", "of", "af", "y", "und"),
}
_EPITHET = re.compile(r"(?i)(jr|sr|jun|sen|junior|senior|esq|bart|[md]\.? ?[dpjä])\.?$|the ")
_REGNAL = re.compile(r" [IVX]+\.?( |$)")
_ORDINAL = re.compile(r"^\d+(st|nd|rd|th|\.) ")
_BIRTH_NAME = re.compile(r"(?i)(?:n[ée]e|geb\.?|geborene|born|verh\.?|later) (\D+)")
_DATING = r"(?:[bcdm]|ca|fl|abt|approx|geb|gest)\b\.?|circa|approximately|active|born|died|um|[*†]"
_DATES = re.compile(
    rf"(?:[,;] ?| )(?:(?:{_DATING}) ?)*(?:\d\d?\.? \w+ |\? ?)?-? ?"
    r"(?:\d{3,4}\b|\d\dth cent|\d\d?(?:-\d| ?B\.? ?C))[^()]*$"
)
_LIFE = re.compile(r"(?:(\d{3,4})\??(?: or \d+|/\d+)?|^\W*) ?-\D{0,16}(\d{3,4})?")
_BORN = re.compile(r"(?:\b(?:b|born|geb)\b|\*)[^,;†]*?(\d{3,4})")
_DIED = re.compile(r"(?:\b(?:d|died|gest)\b|†)[^,;]*?(\d{3,4})")
_BEFORE_CHRIST = re.compile(r"(?i)\bb\.? ?c\b|v\. ?chr")
_DASHES = str.maketrans("–—‒", "---")


@dataclass
class Name:
    """One name in reading order, with its parts and what else its heading tells."""

    text: str = ""
    variants: list[str] = field(default_factory=list)
    forenames: list[str] = field(default_factory=list)
    surnames: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    birth: int | None = None
    death: int | None = None
    remarks: list[str] = field(default_factory=list)


def person_name(heading: str) -> Name:
    name, heading = Name(), tidy(re.sub(r"[\[\]<>\"“”]", "", heading))
    asides = re.findall(r"\(([^()]*)\)", heading)
    rest = tidy(re.sub(r" ?\([^()]*\)", "", heading)) or heading
    if dates := _DATES.search(rest.translate(_DASHES)):
        _read_dates(name, dates[0])
        rest = rest[: dates.start()]
    parts = [part.strip() for part in rest.split(",") if part.strip()]
    if len(parts) > 2 and " " not in parts[0] and _EPITHET.match(parts[1]):
        parts.append(parts.pop(1))
    if len(parts) > 1 and _is_inverted(parts[0], parts[1]):
        _turn_round(name, parts[0], parts[1], parts[2:])
    elif parts:
        name.text = ", ".join(parts)
        name.variants = [parts[0]] if len(parts) > 1 else []
        for part in parts[1:]:
            _add_style(name, part, "")
    for aside in asides:
        _read_aside(name, aside.strip())
    return name


def other_name(heading: str) -> Name:
    """Read a place's or a body's name, which may say where it is: "The Rialto, Venice"."""
    text = tidy(heading)
    short = re.split(r", | \(", text)[0]
    return Name(text, [short] if short != text else [])


def is_one_surname(text: str) -> bool:
    """Tell "Hale" and "von Berg" from "Ada Hale"."""
    return sum(_key(word) not in _PARTICLES for word in text.split()) == 1


def peerage(title: str) -> str:
    """Return "Earl of Granard" for "6th Earl of Granard", or "" if a title is no name by itself."""
    words = _ORDINAL.sub("", title).split()
    is_name = len(words) > 1 and _key(words[0]) in _RANKS and _key(words[-1]) not in _PARTICLES
    return " ".join(words) if is_name else ""


def _key(word: str) -> str:
    return word.lower().replace("’", "'").rstrip(".")


def _is_inverted(first: str, second: str) -> bool:
    """Tell "Steele, Dr. Thomas" from "Francis I, King of France" and "John Hall, Jr."."""
    if _EPITHET.match(second) or _REGNAL.search(first):
        return False
    style = peerage(second).split()
    return not (style and (" " in first or _key(style[1]) in _PARTICLES))


def _turn_round(name: Name, surname: str, given: str, styles: list[str]) -> None:
    words = given.split()
    name.surnames = [surname]
    name.titles = [word for word in words if _key(word) in _TITLES]
    others = [word for word in words if word not in name.titles]
    name.forenames = [w for w in others if _key(w) not in _PARTICLES and w not in surname.split()]
    # A peer's heading may repeat the name: "Nelson, Horatio Nelson, Viscount".
    is_repeated = bool(styles) and given.endswith(f" {surname}")
    name.text = _joined([*name.titles, *others, *([] if is_repeated else [surname])])
    for style in styles:
        _add_style(name, style, surname)


def _joined(words: list[str]) -> str:
    return re.sub(r"(?<=\b[dl]['’]) ", "", " ".join(words))


def _add_style(name: Name, style: str, surname: str) -> None:
    """Read what follows a name, such as "Sir", "Duchess of" or "6th Earl of Granard"."""
    if maiden := _BIRTH_NAME.fullmatch(style):
        _add_surname(name, maiden[1])
        return
    words = _ORDINAL.sub("", style).split()
    titles = [word for word in words if _key(word) in _TITLES]
    name.titles += titles
    if not titles or _key(words[0]) not in _TITLES:
        name.remarks.append(style)
    elif len(words) > len(titles) and _key(words[-1]) not in _PARTICLES:
        name.variants.append(" ".join(words))
    elif surname:
        name.variants.append(_joined([*words, surname if _key(words[0]) in _RANKS else name.text]))


def _add_surname(name: Name, surname: str) -> None:
    name.surnames.append(surname)
    if name.forenames:
        name.variants.append(" ".join([*name.forenames, surname]))


def _read_aside(name: Name, aside: str) -> None:
    """Read what stands in brackets: dates, a birth name, initials spelt out, or a remark."""
    words = aside.split()
    if not words or (_DATES.fullmatch(f" {aside}".translate(_DASHES)) and _read_dates(name, aside)):
        return
    initials = [each[0] for each in name.forenames]
    spells_out = all(word[0].isupper() for word in words) and words[0][0] in initials[:1]
    if spells_out and any(each.endswith(".") for each in name.forenames):
        name.variants.append(f"{aside} {name.surnames[0]}")
        name.forenames += words
    else:
        _add_style(name, aside, "")


def _read_dates(name: Name, dates: str) -> bool:
    """Take the years of a life, but not those in which someone was active."""
    dates = dates.translate(_DASHES)
    if re.search(r"\b(fl|active)\b", dates):
        return False
    if _BEFORE_CHRIST.search(dates):
        ancient = parse_date(dates.strip(",; "))
        if ancient and 0 < ancient.length < math.inf:
            name.birth, name.death = map(int, ancient)
        return True
    life, born, died = (pattern.search(dates) for pattern in (_LIFE, _BORN, _DIED))
    if life and not (born or died):
        years = [life[1], life[2]]
    else:
        years = [born and born[1], died and died[1]]
    name.birth, name.death = (int(year) if year else None for year in years)
    return any(years)
