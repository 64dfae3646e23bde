"""Recognising the metadata fields that name an author or a volume, in many languages."""

import re
import unicodedata
from collections.abc import Iterable


def _words(text: str) -> list[str]:
    """Divide a field's name, as in "dc:AuthorID", into small words without accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return [word for word in re.split(r"[\s\d!-/:-@\[-`{-~’]+", bare) if word]


_AUTHORS = _words(
    """author authors writer writers sender creator poet speaker scribe novelist playwright diarist
    correspondent petitioner signatory witness narrator interviewee informant orator preacher byline
    autor autorin autoren verfasser verfasserin absender absenderin schreiber dichter redner
    sprecher urheber auteur auteure autrice auteurs écrivain expéditeur scripteur locuteur orateur
    poète créateur autora autores escritor escritora remitente remetente poeta orador hablante
    creador autore autori scrittore mittente oratore auctor scriptor schrijver afzender spreker
    författare avsändare talare forfatter afsender avsender höfundur kirjoittaja tekijä kirjailija
    lähettäjä autors autorius szerző író yazar şair avtor autorka nadawca pisarz spisovatel pisatel
    odesílatel autorul egile awdur údar penulis pengarang mwandishi tácgiả автор авторы авторка
    аутор аўтар отправитель писатель συγγραφέας δημιουργός مؤلف المؤلف كاتب الكاتب نویسنده مصنف מחבר
    סופר लेखक লেখক ผู้แต่ง ผู้เขียน ავტორი հեղինակ 作者 著者 筆者 作家 撰者 저자 작가 지은이"""
)
_VOLUMES = _words(
    """volume vol book novel work issue manuscript shelfmark bundle band buch werk roman ausgabe
    heft handschrift signatur tome livre ouvrage œuvre manuscrit cote volumen libro obra tomo novela
    manuscrito livro opera romanzo manoscritto liber codex boek deel bok bog bind volym bók kirja
    teos nide kötet könyv cilt kitap eser tom książka kniha svazek knjiga carte volum buku том книга
    произведение выпуск рукопись τόμος βιβλίο كتاب الكتاب مجلد ספר כרך पुस्तक 卷 巻 書名 书名 冊 册
    作品 권 책"""
)
# What may stand beside such a word without making it another field, as "gender" would.
_NAMING = _words(
    """name names id ids identifier key ref no nr num number code full last surname lastname
    fullname title slug uri url viaf gnd wikidata normalised normalized norm std standardised
    standardized dc dcterms dct tei meta metadata doc document text letter poem source main primary
    first of the s des der von brief nachname nummer titel nom numéro titre de du l la nombre
    apellido apellidos título del nome cognome titolo dell do da naam van namn navn nimi név neve
    adı imię nazwisko jméno имя фамилия номер название όνομα اسم שם नाम 名 氏名 姓名 이름"""
)


def unit_fields(fields: Iterable[str]) -> list[str]:
    """Return the fields that name an author, and then those that name a volume."""
    names = list(fields)
    found = (name for kind in (_AUTHORS, _VOLUMES) for name in names if _names_one_of(name, kind))
    return list(dict.fromkeys(found))


def names_an_author(field: str) -> bool:
    return _names_one_of(field, _AUTHORS)


def _names_one_of(field: str, words: list[str]) -> bool:
    rest = "".join(word for word in _words(field) if word in words or word not in _NAMING)
    for word in (word for word in words if word in rest):
        before, _, after = rest.partition(word)
        # Compounds and case endings: "Briefschreiber", "Autorenname", "des Autors", "имя автора".
        endings = ("", "s", "n", "en", "а") if len(word) > 4 else ("",)
        tails = (after.removeprefix(ending) for ending in endings)
        if before in ("", *_NAMING) and any(tail in ("", *_NAMING) for tail in tails):
            return True
    return False
