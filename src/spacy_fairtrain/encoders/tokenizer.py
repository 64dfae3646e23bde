"""An encoder's tokenizer, built without transformers as transformers builds it.

transformers takes only the vocabulary from tokenizer.json. How a text is prepared and divided
follows from the tokenizer's class and from tokenizer_config.json, and the two can disagree.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .checkpoint import damaged, read_config, read_settings
from .hub import model_file

TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS, ADDED_TOKENS = "special_tokens_map.json", "added_tokens.json"
_AS_IN_THE_FILE = ("pretrained", "tokenizersbackend")
_BERT_TOKENS = {
    f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")
}
_ROBERTA_TOKENS = {f"{role}_token": f"<{role}>" for role in ("unk", "pad", "mask")}
_ROBERTA_TOKENS |= {"bos_token": "<s>", "eos_token": "</s>"}
_ROBERTA_TOKENS |= {"cls_token": "<s>", "sep_token": "</s>"}
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")

Settings = Mapping[str, Any]


class _Family(NamedTuple):
    model: str
    """The class of its vocabulary in `tokenizers.models`."""
    lists: tuple[str, ...]
    """The files that hold the vocabulary of an encoder with no tokenizer.json."""
    tokens: Mapping[str, str]
    prepare: Callable[[Any, Settings], None]
    ends: tuple[str, str]
    """The settings that name the tokens before and after a text."""


def why_transformers_is_needed(name: str) -> str | None:
    """Say what keeps `build_tokenizer` from building this encoder's, if anything does."""
    kind = _kind(name)
    family = _FAMILIES.get(kind)
    if not family and kind not in _AS_IN_THE_FILE:
        return f"has a tokenizer of its own kind ({kind})"
    if model_file(name, TOKENIZER):
        return None
    has_lists = family and family.lists and all(model_file(name, file) for file in family.lists)
    return None if has_lists else f"has no {TOKENIZER}"


def read_tokenizer_file(name: str) -> Any:
    """Return tokenizer.json just as it is: a saved model holds the one that it was trained with."""
    from tokenizers import Tokenizer

    path = model_file(name, TOKENIZER)
    try:
        return Tokenizer.from_file(str(path))
    except Exception:  # the library raises nothing more particular
        raise damaged(path or Path(name, TOKENIZER)) from None


def build_tokenizer(name: str) -> Any:
    """Return a `tokenizers.Tokenizer` that gives the subwords that transformers gives."""
    from tokenizers import Tokenizer

    family = _FAMILIES.get(_kind(name))
    settings = {**(family.tokens if family else {}), **_settings(name)}
    if family and not model_file(name, TOKENIZER):
        tokenizer = Tokenizer(_vocabulary(name, family, settings))
    else:
        tokenizer = read_tokenizer_file(name)
    added = _added_tokens(name, tokenizer, settings)
    if not family or type(tokenizer.model).__name__ != family.model:
        # A class that does not suit the vocabulary was named by mistake, and cannot read it.
        _add_tokens(tokenizer, added, settings)
        return tokenizer
    built = Tokenizer(tokenizer.model)
    built.normalizer = tokenizer.normalizer
    family.prepare(built, settings)
    _add_tokens(built, added, settings)
    _enclose(built, family, settings)
    return built


def _kind(name: str) -> str:
    """Name the tokenizer's class, as in "xlmroberta"."""
    config = read_config(name)
    stated = read_settings(name, TOKENIZER_CONFIG).get("tokenizer_class")
    kind: str = stated or config.get("tokenizer_class") or config.get("model_type", "")
    return kind.removesuffix("Fast").removesuffix("Tokenizer").replace("-", "").lower()


def _settings(name: str) -> dict[str, Any]:
    settings: dict[str, Any] = read_settings(name, TOKENIZER_CONFIG)
    if "added_tokens_decoder" not in settings:  # an older layout, in several files
        settings |= read_settings(name, SPECIAL_TOKENS)
    return {key: value for key, value in settings.items() if value is not None}


def _vocabulary(name: str, family: _Family, settings: Settings) -> Any:
    from tokenizers import models

    paths = [model_file(name, file) for file in family.lists]
    try:
        vocabulary = getattr(models, family.model).from_file(*map(str, paths))
    except Exception:  # the library raises nothing more particular
        raise damaged(paths[-1]) from None
    if vocabulary.token_to_id(_text(settings[family.ends[0]])) is None:
        raise damaged(paths[0])
    return vocabulary


def _added_tokens(name: str, tokenizer: Any, settings: Settings) -> list[Any]:
    """List the tokens that are found whole, before a text is divided, in the order of their ids."""
    from tokenizers import AddedToken

    if "added_tokens_decoder" in settings:
        by_id = {int(n): _token(each) for n, each in settings["added_tokens_decoder"].items()}
    else:
        special = set(map(_text, _special_tokens(settings)))
        by_id = {
            number: AddedToken(text, normalized=text not in special, special=text in special)
            for text, number in read_settings(name, ADDED_TOKENS).items()
        }
        by_id |= tokenizer.get_added_tokens_decoder()
    return [by_id[number] for number in sorted(by_id)]


def _add_tokens(tokenizer: Any, added: list[Any], settings: Settings) -> None:
    tokenizer.add_tokens(added)
    known = {each.content for each in tokenizer.get_added_tokens_decoder().values()}
    special = _special_tokens(settings)
    tokenizer.add_tokens([_token(each) for each in special if _text(each) not in known])


def _special_tokens(settings: Settings) -> list[Any]:
    roles = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
    named = [settings[f"{role}_token"] for role in roles if settings.get(f"{role}_token")]
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens", [])
    return [*named, *(extra.values() if isinstance(extra, dict) else extra)]


def _text(token: str | Settings) -> str:
    return token if isinstance(token, str) else str(token["content"])


def _token(token: str | Settings) -> Any:
    from tokenizers import AddedToken

    flags = {} if isinstance(token, str) else {key: token[key] for key in _FLAGS if key in token}
    return AddedToken(_text(token), **{"special": True, **flags})


def _enclose(tokenizer: Any, family: _Family, settings: Settings) -> None:
    """Put the special tokens around a text."""
    from tokenizers.processors import BertProcessing, RobertaProcessing

    first, last = (_text(settings[key]) for key in family.ends)
    ends = (last, tokenizer.token_to_id(last)), (first, tokenizer.token_to_id(first))
    tokenizer.post_processor = BertProcessing(*ends)
    if family.model == "BPE":  # its offsets leave out the space that a subword begins with
        trims, prefix = settings.get("trim_offsets", True), settings.get("add_prefix_space", False)
        tokenizer.post_processor = RobertaProcessing(*ends, trims, prefix)


def _as_bert(tokenizer: Any, settings: Settings) -> None:
    from tokenizers import normalizers, pre_tokenizers

    tokenizer.model.unk_token = _text(settings["unk_token"])
    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        strip_accents=settings.get("strip_accents"),
        lowercase=settings.get("do_lower_case", True),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()


def _as_roberta(tokenizer: Any, settings: Settings) -> None:
    from tokenizers.pre_tokenizers import ByteLevel

    tokenizer.normalizer = None
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=settings.get("add_prefix_space", False))


def _as_sentencepiece(tokenizer: Any, settings: Settings) -> None:
    from tokenizers.normalizers import Precompiled, Sequence
    from tokenizers.pre_tokenizers import Metaspace, WhitespaceSplit
    from tokenizers.pre_tokenizers import Sequence as InTurn

    found = tokenizer.normalizer
    steps: Any = found if isinstance(found, Sequence) else [found]
    tokenizer.normalizer = next((each for each in steps if isinstance(each, Precompiled)), None)
    scheme = "always" if settings.get("add_prefix_space", True) else "never"
    tokenizer.pre_tokenizer = InTurn([WhitespaceSplit(), Metaspace(prepend_scheme=scheme)])


_AROUND = ("cls_token", "sep_token")
_BERT = _Family("WordPiece", ("vocab.txt",), _BERT_TOKENS, _as_bert, _AROUND)
_XLM_R = _Family("Unigram", (), _ROBERTA_TOKENS, _as_sentencepiece, ("bos_token", "eos_token"))
_FAMILIES = {
    "bert": _BERT,
    "distilbert": _BERT,
    "electra": _BERT,
    "roberta": _Family("BPE", ("vocab.json", "merges.txt"), _ROBERTA_TOKENS, _as_roberta, _AROUND),
    "xlmroberta": _XLM_R,
    "camembert": _XLM_R,
}
