"""Telling the encoding of bytes that are not UTF-8. chardet ranks; an unsure answer is refused."""

import re

from ..errors import InputError

ENCODING_REMEDY = "Save it as UTF-8, or name its `encoding` in the corpus file or with --encoding."
_WESTERN, _CENTRAL = "cp1252", "cp1250"
# What Windows, old Macs, DOS and Unix save. Rarer ones would only make near ties.
_ENCODINGS = [
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp{number}" for number in (*range(1250, 1259), 850, 852, 855, 866)),
    *("euc-jp", "koi8-r", "iso-8859-2", "iso-8859-5", "iso-8859-7", "mac-roman", "mac-cyrillic"),
]
# chardet's confidence tells more of a text's length than of its encoding, so ratios decide.
_TIE, _WESTERN_HEAD_START = 1.01, 1.25
# A few foreign names do not move it. No English, German or French word is spelt like these.
_FOREIGN = re.compile(
    r"[ÈÌÒÓÕÑØÐÞŽŸ](?![A-Z])|[ìòõøðþý]|(?<![oO])ù|è(?![b-df-hj-np-tv-xz]+[esiu]|s?\b)|[À-ÿ]{3}"
    r"|ñ(?![aeiouáéíó])|iæ\b|ã(?![oe])|\b[A-Z]\w*ê(?![clmnqtv])|Œ[^\WuUdDiI]|[a-zA-Z][Š³¹¾ƒˆ‡¿]"
    r"|[a-z][¡-¥§¨¯µ¸º‚‰™][a-z]|[³¹¼¾ƒˆ‡£¥¯][a-z]{2}"
)
_NO_WORD = re.compile(r"[\x80-\x9f¶]|^\W*’[α-ω]|[α-ω]Ά")  # all that parts Greek's two code pages


def is_utf8(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()[:2]  # as UTF-16 begins, if it has no byte order mark
    except UnicodeError:
        return False


def find_encoding(data: bytes, file: str) -> str:
    """Name the encoding, or stop with the readings between which the user must choose."""
    import chardet

    _refuse_damaged_utf8(data, file)
    ranked = chardet.detect_all(
        data, True, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )
    scores = {each["encoding"]: each["confidence"] for each in ranked if each["encoding"]}
    if not scores:
        raise InputError("The file is no text in any usual encoding.", ENCODING_REMEDY, file=file)
    is_western = scores.get(_WESTERN, -1) * _WESTERN_HEAD_START >= max(scores.values())
    guess = _WESTERN if is_western else next(iter(scores))
    # It is unsure where a rival reads a word otherwise, unless the word is plainly Western.
    rivals = [_CENTRAL] if is_western and ranked[0]["language"] in ("en", "de", "fr") else []
    rivals += [name for name in scores if scores[name] * _TIE >= scores[guess]]
    for word in dict.fromkeys(word for word in data.split() if not word.isascii()):
        one = word.decode(guess, "replace")
        for rival in rivals if not is_western or _FOREIGN.search(one) else ():
            if (other := word.decode(rival, "replace")) != one and not _NO_WORD.search(other):
                readings = f"{other[:30]!r} in {rival}, and {one[:30]!r} in {guess}"
                problem = f"The encoding is unclear: a word reads {readings}."
                raise InputError(problem, ENCODING_REMEDY, file=file)
    return guess


def _refuse_damaged_utf8(data: bytes, file: str) -> None:
    """Stop at UTF-8 with a few stray bytes, which any code page would garble throughout."""
    text = data.decode("utf-8", "replace")
    if len(re.findall(r"[^\0-\x7f\ufffd]", text)) >= text.count("\ufffd") and b"\0" not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        remedy = "Type that character again and save the file as UTF-8, or name its `encoding`."
        raise InputError("The file is UTF-8, but for a stray byte.", remedy, file=file, line=line)
