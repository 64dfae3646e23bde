"""An encoder's files, in a folder or on the Hugging Face hub: config, weights and tokenizer."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError

WINDOW = 256
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
_WITHOUT_DOWNLOAD = (
    "Connect to the network for one run, or name a folder that holds the encoder. These models "
    "need no download: `cnn` for spans and tags, and `linear` for whole texts. Choose one with "
    "--vars.model, or under `training` in the corpus file."
)


def encoder_file(name: str, file: str) -> Path | None:
    """Find one of an encoder's files. None means that it has none, never that we cannot tell."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        # What is in the cache is used as it is: that is quick offline, and a rerun stays the same.
        if (known := try_to_load_from_cache(name, file)) is not None:
            return Path(known) if isinstance(known, str) else None
        return Path(hf_hub_download(name, file))
    except errors.LocalEntryNotFoundError:
        is_begun = try_to_load_from_cache(name, "config.json") is not None
        state = (
            f"is only partly downloaded, without its {file}" if is_begun else "is not downloaded"
        )
        problem = f"The encoder {name!r} {state}, and Hugging Face cannot be reached."
        raise InputError(problem, _WITHOUT_DOWNLOAD) from None
    except errors.EntryNotFoundError:
        return None
    except (errors.HfHubHTTPError, errors.HFValidationError):
        raise InputError(
            f"The encoder {name!r} cannot be loaded: it is no folder, and Hugging Face gives out "
            "no model of that name.",
            "Check the spelling. A folder's path starts at the project's root.",
        ) from None


def read_settings(name: str, file: str) -> Any:
    """Read one of an encoder's JSON files. One that it lacks is empty."""
    path = encoder_file(name, file)
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError:
        raise damaged(path) from None


def damaged(path: Path | None) -> InputError:
    remedy = "Delete it, and download or copy it again. With git, that needs git-lfs."
    return InputError("This file of the encoder is damaged or incomplete.", remedy, file=path)


def read_config(name: str) -> dict[str, Any]:
    """Read config.json, giving DistilBERT's settings the names that the others use."""
    config: dict[str, Any] = read_settings(name, "config.json")
    if not config:
        raise InputError(
            f"The encoder {name!r} cannot be loaded: it has no config.json.",
            "Give a Hugging Face model's name, or the folder that holds its files.",
        )
    usual = {
        "dim": "hidden_size",
        "n_layers": "num_hidden_layers",
        "n_heads": "num_attention_heads",
        "activation": "hidden_act",
    }
    return {usual[key]: value for key, value in config.items() if key in usual} | config


def read_weights(name: str) -> dict[str, Any]:
    import ml_dtypes  # noqa: F401  It teaches numpy to read bfloat16.
    from safetensors import SafetensorError, safe_open

    path = encoder_file(name, WEIGHTS)
    try:
        with safe_open(str(path), "numpy") as file:
            return {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise damaged(path) from None


def has_tokenizer(name: str) -> bool:
    """Tell whether `read_tokenizer` can read this encoder's."""
    if encoder_file(name, TOKENIZER):
        return True
    # A class of its own, as for Japanese, divides words in a way that the files do not state.
    kind = read_settings(name, "tokenizer_config.json").get("tokenizer_class") or "Bert"
    is_usual = kind.removesuffix("Fast").removesuffix("Tokenizer") in (
        "Bert",
        "DistilBert",
        "Roberta",
    )
    return is_usual and any(encoder_file(name, file) for file in ("vocab.txt", "merges.txt"))


def read_tokenizer(name: str) -> Any:
    """Return a `tokenizers.Tokenizer` that neither pads nor truncates."""
    from tokenizers import Tokenizer

    path = encoder_file(name, TOKENIZER)
    try:
        tokenizer = Tokenizer.from_file(str(path)) if path else _from_vocabulary(name)
    except InputError:
        raise
    except Exception:  # the library raises nothing more particular
        raise damaged(path or Path(name)) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _from_vocabulary(name: str) -> Any:
    """Build the tokenizer of an older encoder, which has only a list of its wordpieces."""
    from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
    from tokenizers.processors import RobertaProcessing

    settings = read_settings(name, "tokenizer_config.json")
    built: Any
    if vocabulary := encoder_file(name, "vocab.txt"):
        built = BertWordPieceTokenizer(
            str(vocabulary),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )
    else:
        files = (str(encoder_file(name, file)) for file in ("vocab.json", "merges.txt"))
        prefix = settings.get("add_prefix_space", False)
        built = ByteLevelBPETokenizer(*files, add_prefix_space=prefix)
        end, start = ((piece, built.token_to_id(piece)) for piece in ("</s>", "<s>"))
        built.post_processor = RobertaProcessing(end, start, add_prefix_space=prefix)
    return Tokenizer.from_str(built.to_str())


def sentence_settings(name: str) -> dict[str, Any]:
    """Read how a sentence encoder pools, and how much it reads at once. Others take the mean."""
    listed = read_settings(name, "modules.json")
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in listed}
    if "Pooling" not in modules:
        return {"pooling": "mean", "normalize": False, "window": WINDOW}
    pooling = read_settings(name, f"{modules['Pooling']}/config.json")
    modes = {"cls": "cls_token", "max": "max_tokens", "lasttoken": "lasttoken"}
    flagged = (mode for mode, key in modes.items() if pooling.get(f"pooling_mode_{key}"))
    window = read_settings(name, "sentence_bert_config.json").get("max_seq_length") or WINDOW
    return {
        "pooling": pooling.get("pooling_mode") or next(flagged, "mean"),
        "normalize": "Normalize" in modules,
        "window": window,
    }
