"""Taking a name apart into its titles and its other words."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

FEMALE, MALE, FAMILY = "female", "male", "family"
# English, German, French, Spanish, Italian, Dutch and Latin. Spellings of one title share a "=".
_TITLES = {
    FEMALE: """mrs=mistress=mis miss=misses ms lady=ly dame madam=madame=mme=mde=mad=mdme queen
        princess duchess marchioness countess viscountess baroness empress aunt mother=mama=mamma
        sister niece daughter wife widow grandmother=grandmama frau fraulein=frl grafin furstin
        konigin prinzessin baronin herzogin tante mutter schwester witwe mademoiselle=mlle=melle
        comtesse=ctesse duchesse marquise princesse baronne reine veuve mere soeur senora=sra
        senorita=srta dona condesa duquesa reina signora signorina contessa mevrouw=mevr
        juffrouw=mej""",
    MALE: """mr=mister sir lord=ld master esq=esquire king prince duke marquis=marquess earl count
        viscount baron emperor pope bishop archbishop cardinal rev=revd=reverend captain=capt=captn
        colonel=col general=gen=genl major admiral lieutenant=lieut=lt uncle father=papa brother
        nephew son husband grandfather herr=herrn=hr=hrn graf furst konig kaiser prinz herzog
        freiherr onkel vater bruder pfarrer monsieur=mons=monsr comte=cte duc vicomte chevalier abbe
        roi pere frere senor don conde duque rey fray signor=signore conte mijnheer=dhr""",
    FAMILY: "family=familie=famille=familia=famiglia",
    "": "dr=doctor=doktor=docteur prof=professor=professeur hon=honble cousin saint=st",
}
TITLES = {
    spelling: (spellings.split("=")[0], sex)
    for sex, titles in _TITLES.items()
    for spellings in titles.split()
    for spelling in spellings.split("=")
}
"""Each spelling's usual form, and the sex that it tells."""
_SMALL_WORDS = """the of and my our your his her their dear dearest poor von vom zu zur der die das
    den dem des und mein meine meiner meinem meinen lieber liebe de du la le les et mon ma cher
    chere el los las del di da della van ter ten het"""
SMALL_WORDS = frozenset(_SMALL_WORDS.split())
_BROKEN = re.compile(r"[¬\u00ad]\s*|(?<=\w)[-⸗]\s*\n\s*(?=[a-zß-ÿ])")
_RUN_TOGETHER = re.compile(r"(?<=[a-z])(?<!Mc)(?<!Mac)(?<!Fitz)(?<!\b[DL][aeiu])(?=[A-Z])")
_RAISED_LETTERS = re.compile(r"\b([MD])[ .](?=rs?\b)")
_POSSESSIVE = re.compile(r"(?<=[\w.])['’ʼ]s\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "ı": "i", "đ": "d"})
_PLAIN_WORD = re.compile("[a-z0-9]+")


class Name(NamedTuple):
    words: tuple[str, ...]
    """Without titles and small words, unless it has no others. An initial is a word too."""
    titles: tuple[str, ...]
    sex: str

    @property
    def key(self) -> str:
        return " ".join((*self.titles, *self.words))


def words_of(text: str) -> list[str]:
    """List the words in lower case, without accents, and mended where a line broke them."""
    text = _RAISED_LETTERS.sub(r"\1", _RUN_TOGETHER.sub(" ", _BROKEN.sub("", text)))
    text = _POSSESSIVE.sub("", text.casefold())
    if text.isascii():
        return _PLAIN_WORD.findall(text)
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_LETTERS)
    text = unicodedata.normalize("NFC", text).casefold()
    return "".join(x if unicodedata.category(x)[0] in "LMN" else " " for x in text).split()


@lru_cache(maxsize=50_000)
def parse(text: str, is_person: bool = True) -> Name:
    """Only persons have titles: in Queen Street, the first word is a part of the name."""
    every = words_of(text)
    words = [word for word in every if word not in SMALL_WORDS] or every
    if not is_person:
        return Name(tuple(words), (), "")
    titles = [word for word in words if word in TITLES]
    if len(words) > 1 and words[-1] in _ALSO_SURNAMES:  # Mrs. King
        titles.pop()
        words = [word for word in words[:-1] if word not in TITLES] + words[-1:]
    else:
        words = [word for word in words if word not in TITLES]
    sex = next(filter(None, (TITLES[title][1] for title in titles)), "")  # as in Frau Pfarrer
    return Name(tuple(words), tuple(dict.fromkeys(TITLES[title][0] for title in titles)), sex)


_ALSO_SURNAMES = frozenset(
    {"king", "pope", "bishop", "lord", "prince", "duke", "earl", "major", "baron", "graf"}
    | {"konig", "kaiser", "herzog", "furst", "comte", "chevalier", "rey", "conde", "conte"}
)
