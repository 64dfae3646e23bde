"""Finding the passages of an earlier split in a document that is now cut at other places."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence

from ..config.corpus_file import SPLITS

# What `text_key` ignores. The stored keys depend on it, so it can never change.
_IGNORED = r"\s!-/:-@\[-`{-~‐-‧«»"
# A word in an alphabet that is written with spaces, or any other character.
_PIECE = re.compile(rf"[^\W\d_\u0e00-\U0010ffff]+|[^{_IGNORED}]")
_KEY_LENGTH = 24
_LEAST_REACH = 4000


def earlier_sets_of(
    name: str, passages: Sequence[str], stored: Mapping[str, str]
) -> list[str | None]:
    """List for each passage of a document the most held-out set that any part of it was in.

    `stored` has the set by `text_key([name, passage])`, which does not say where a passage lay.
    So from the start of a passage, old or new, every end is tried.
    """
    pieces: list[bytes] = []
    owners: list[int] = []
    starts = set()
    for number, passage in enumerate(passages):
        starts.add(len(pieces))
        own = _pieces(passage)
        pieces += own
        owners += [number] * len(own)
    reach = max(_LEAST_REACH, 3 * max(map(len, passages)))
    named = hashlib.sha256(b"".join(_pieces(name)))
    ranks = [-1] * len(passages)
    for start in range(len(pieces)):
        if start not in starts:
            continue
        digest, length = named.copy(), 0
        for last in range(start, len(pieces)):
            digest.update(pieces[last])
            if found := stored.get(digest.hexdigest()[:_KEY_LENGTH]):
                starts.add(last + 1)
                for number in range(owners[start], owners[last] + 1):
                    ranks[number] = max(ranks[number], SPLITS.index(found))
            if (length := length + len(pieces[last].decode())) > reach:
                break
    return [SPLITS[rank] if rank >= 0 else None for rank in ranks]


def _pieces(text: str) -> list[bytes]:
    """Divide what a key is made of wherever a passage may have ended."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return [piece.encode() for piece in _PIECE.findall(folded)]
