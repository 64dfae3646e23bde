"""Loading a Hugging Face model with transformers, and refusing what it would make up.

transformers is given only folders. `model_file` fills them, at one commit and with clear errors.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from .checkpoint import damaged, read_config, read_settings, usable_length
from .hub import CONFIG, WEIGHTS, model_file, shown, where_safetensors_are
from .tokenizer import ADDED_TOKENS, SPECIAL_TOKENS, TOKENIZER, TOKENIZER_CONFIG

TORCH_WEIGHTS = "pytorch_model.bin"
_INSTALL = (
    "In the folder of spacy-fairtrain's source, run:\n"
    "  pip install uv && python -m uv pip install torch --torch-backend cpu\n"
    '  pip install ".[transformers]"\n'
    "The first line gets the small CPU build of torch. Leave it out for a GPU."
)


def has_transformers() -> bool:
    return find_spec("spacy_transformers") is not None


def require_transformers(subject: str = "This model") -> None:
    if not has_transformers():
        raise InputError(
            f"{subject} needs torch, which comes with the extra `transformers`.", _INSTALL
        )


def require_torch_for_weights(name: str, file: str = WEIGHTS) -> None:
    """Stop, where torch is lacking, for a model with no safetensors. It may have them elsewhere."""
    if not has_transformers():
        elsewhere = where_safetensors_are(name, file)
        install = f"the extra `transformers`. {_INSTALL}"
        raise InputError(
            f"The encoder {shown(name)} has no {file}, and so needs torch.",
            f"{elsewhere}\nOr install {install}" if elsewhere else f"Install {install}",
        )


def has_bfloat16() -> bool:
    """Tell whether the CPU has bfloat16 instructions, without which float32 is faster."""
    import torch

    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def longest_input(tokenizer: Any, config: Any) -> int:
    positions = getattr(config, "max_position_embeddings", None)
    return usable_length(tokenizer.model_max_length, positions)


def local_folder(name: str) -> Path:
    """Return the folder that holds what has been downloaded of a model."""
    read_config(name)
    return Path(str(model_file(name, CONFIG))).parent


def load_config(name: str) -> Any:
    with _loading(name) as transformers:
        return transformers.AutoConfig.from_pretrained(local_folder(name), trust_remote_code=False)


def load_tokenizer(name: str, *, needs_offsets: bool = True) -> Any:
    """Load a tokenizer. Only with offsets can a word or an answer be found again in its text."""
    with _loading(name) as transformers:
        for file in _tokenizer_files(name, transformers):
            model_file(name, file)
        folder = local_folder(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if needs_offsets and not tokenizer.is_fast:
        raise InputError(
            f"The model {shown(name)} cannot be used for this: its {type(tokenizer).__name__} "
            "does not tell where in a text each wordpiece stands.",
            "Choose a model that has a tokenizer.json.",
        )
    # Without its files, a tokenizer is made with no words, and every text looks the same.
    if len(tokenizer) <= len(tokenizer.get_added_vocab()) + 2:
        raise InputError(
            f"The model {shown(name)} has no vocabulary, such as {TOKENIZER} or vocab.txt.",
            "Put its tokenizer's files beside its weights.",
        )
    return tokenizer


def _tokenizer_files(name: str, transformers: Any) -> list[str]:
    """List the files that a model's tokenizer may have."""
    config = load_config(name)
    stated = read_settings(name, TOKENIZER_CONFIG).get("tokenizer_class")
    stated = stated or getattr(config, "tokenizer_class", None) or ""
    usual = transformers.TOKENIZER_MAPPING.get(type(config), None)
    kinds = (getattr(transformers, stated, None), *(usual if isinstance(usual, tuple) else [usual]))
    own = [file for kind in kinds for file in getattr(kind, "vocab_files_names", {}).values()]
    return sorted({TOKENIZER, SPECIAL_TOKENS, ADDED_TOKENS, *own})


def load_network(name: str, head: str = "") -> tuple[Any, bool]:
    """Load a network in float32, with a head such as "QuestionAnswering".

    Also tells whether the head was trained: transformers fills what is missing at random.
    """
    with _loading(name) as transformers:
        import torch

        load_config(name)  # before a large download
        _download_weights(name)
        kind = getattr(transformers, f"AutoModelFor{head}" if head else "AutoModel")
        network, report = kind.from_pretrained(
            local_folder(name),
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
        )
    body = f"{network.base_model_prefix}." if head else ""
    lacking = [
        key for key in report["missing_keys"] if key.startswith(body) and "pooler" not in key
    ]
    if lacking:
        raise lacks_weights(name, sorted(lacking))
    return network.eval(), not report["missing_keys"]


def load_encoder(name: str) -> Any:
    """Load a network that turns subwords, and nothing else, into a state for each."""
    if load_config(name).is_encoder_decoder:
        raise no_encoder(name, "it writes texts")
    network, _ = load_network(name)
    import torch

    try:
        with torch.no_grad():
            output = network(input_ids=torch.arange(2, 18)[None], output_hidden_states=True)
        is_usable = {states.shape[:2] for states in output.hidden_states} == {(1, 16)}
    except Exception:  # each kind of network has its own way to ask for other inputs
        is_usable = False
    if not is_usable:
        raise no_encoder(name, "it gives no state for each wordpiece of a plain text")
    return network


def no_encoder(name: str, sign: str) -> InputError:
    kind = read_config(name).get("model_type")
    return InputError(
        f"{shown(name)}, of the type {kind}, cannot serve as an encoder: {sign}.",
        "Choose another, such as one of the BERT, RoBERTa or XLM-R kind.",
    )


def lacks_weights(name: str, keys: list[str]) -> InputError:
    return InputError(
        f"The model {shown(name)} lacks weights that its {CONFIG} calls for: {listing(keys, 2)}.",
        "Its files do not belong together, or it needs code of its own, which is never run.",
    )


def read_torch_weights(name: str, folder: str) -> dict[str, Any]:
    """Read the weights of a small module that has them only in torch's own format."""
    if not (path := model_file(name, f"{folder}/{TORCH_WEIGHTS}")):
        raise _no_weights(name, f"{folder}/")
    require_torch_for_weights(name, f"{folder}/{WEIGHTS}")
    return {key: each.float().numpy() for key, each in _unpickled(path).items()}


def _unpickled(path: Path) -> Any:
    import torch

    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # what is raised depends on where the file breaks off
        raise damaged(path) from None


def _download_weights(name: str) -> None:
    for file in (WEIGHTS, TORCH_WEIGHTS):
        if model_file(name, file):
            break
        if shards := read_settings(name, f"{file}.index.json").get("weight_map"):
            for shard in sorted(set(shards.values())):
                model_file(name, shard)
            break
    else:
        raise _no_weights(name)
    if read_config(name).get("is_encoder_decoder"):
        model_file(name, "generation_config.json")


def _no_weights(name: str, folder: str = "") -> InputError:
    return InputError(
        f"The model {shown(name)} has neither {folder}{WEIGHTS} nor {folder}{TORCH_WEIGHTS}.",
        where_safetensors_are(name, folder + WEIGHTS),
    )


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """Yield the library transformers, and give the cause of whatever it then raises."""
    require_transformers()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = local_folder(name)
    try:
        yield transformers
    except InputError:
        raise
    except Exception as error:  # transformers passes on the errors of a dozen libraries
        _require_whole_files(folder)
        has_pieces = any(path.suffix in (".model", ".spm") for path in folder.iterdir())
        if (has_pieces or "SentencePiece" in str(error)) and not find_spec("sentencepiece"):
            problem = f"The model {shown(name)} needs sentencepiece, for its tokenizer."
            raise InputError(problem, "Run: pip install sentencepiece") from None
        cause = re.split(r"(?<=\.) |\n", str(error).strip())[0].rstrip(".")
        if read_config(name).get("auto_map"):
            cause = "it needs code of its own, which is never run"
        raise InputError(
            f"The model {shown(name)} cannot be loaded: {cause}.",
            "Check that all its files are there, and that it is a model for this task.",
        ) from None


def _require_whole_files(folder: Path) -> None:
    from safetensors import SafetensorError, safe_open

    for path in sorted(folder.iterdir()):
        if path.suffix == ".json":
            read_settings(str(folder), path.name)
        elif path.match("pytorch_model*.bin"):
            _unpickled(path)
        elif path.suffix == ".safetensors":
            try:
                safe_open(path, "pt")
            except SafetensorError:
                raise damaged(path) from None
