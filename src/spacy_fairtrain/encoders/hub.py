"""Finding a pretrained model's files: in a folder, or on the Hugging Face hub at one commit."""

import re
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..storage.files import write_text

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
ENGLISH_READER = "deepset/roberta-base-squad2"
COMMITS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "dslim/bert-base-NER": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
"""What the defaults' names mean, so that they are the same model for everyone."""

_COMMIT = re.compile(r"[0-9a-f]{40}")
_MOST_BRANCHES_TRIED = 5
_LOG_IN = "run `hf auth login`"
WITHOUT_DOWNLOAD = (
    "Connect to the network for one run, or name a folder that holds the model. These models "
    "need no download: `cnn` for spans and tags, and `linear` for whole texts. Choose one with "
    "--model, or under `training` in the corpus file."
)


class _PlainNotFound(InputError):
    """A 404 that does not say whether the model, the revision or the file is missing."""


def split_revision(name: str) -> tuple[str, str | None]:
    """Divide NAME@REVISION. A folder has no revision, whatever it is called."""
    repository, at, revision = (part.strip() for part in name.partition("@"))
    if not at or Path(name).is_dir():
        return name, None
    if Path(repository).is_dir():
        problem = f"{repository!r} is a folder, and only a model on Hugging Face has revisions."
        raise InputError(problem, f"Leave out @{revision}, or rename the folder.")
    if not re.fullmatch(r"\w[\w./-]*", revision) or ".." in revision:
        remedy = f"Give a branch, a tag or a commit, as in {repository}@refs/pr/1."
        raise InputError(f"{name!r} has no revision after its @.", remedy)
    return repository, revision


def pinned(name: str) -> str:
    """Return NAME@COMMIT for a model on the hub, and a folder as it is.

    A branch is looked up once. After that the cache answers, so a rerun stays the same.
    """
    if Path(name).is_dir():
        return name
    repository, revision = split_revision(name)
    revision = revision or COMMITS.get(repository, "main")
    if not _COMMIT.fullmatch(revision):
        config = _hub_file(repository, revision, CONFIG)
        if config is None:
            raise lacks_config(name)
        revision = config.parent.name
    return f"{repository}@{revision}"


def hub_source(name: str) -> str | None:
    """Return what a saved model records of its origin: NAME@COMMIT, or None for a folder."""
    return None if Path(name).is_dir() else pinned(name)


def model_file(name: str, file: str) -> Path | None:
    """Find one of a model's files. None means that it has none, never that we cannot tell."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    repository, _, commit = pinned(name).partition("@")
    config = _hub_file(repository, commit, CONFIG)
    if config is None or file == CONFIG:
        return config
    # A mirror of the hub answers a plain 404, which the hub's cache does not remember.
    absent = config.parents[2] / ".fairtrain_absent" / commit / file
    if absent.exists():
        return None
    try:
        return _hub_file(repository, commit, file)
    except _PlainNotFound:
        if file.endswith(".json"):  # weights may yet be added to the mirror
            write_text(absent, "")
        return None


def is_downloaded(name: str) -> bool:
    """Tell, without the network, whether a model's weights are on this machine."""
    from huggingface_hub import try_to_load_from_cache

    repository, revision = split_revision(name)
    revision = revision or COMMITS.get(repository, "main")
    return isinstance(try_to_load_from_cache(repository, WEIGHTS, revision=revision), str)


def shown(name: str) -> str:
    """Name a model in a message, without the commit that its name was taken to mean."""
    repository, _, revision = name.partition("@")
    return repr(repository if _COMMIT.fullmatch(revision) else name)


def lacks_config(name: str) -> InputError:
    return InputError(
        f"The model {shown(name)} cannot be loaded: it has no {CONFIG}.",
        "Give a Hugging Face model's name, or the folder that holds its files.",
    )


def where_safetensors_are(name: str, file: str) -> str:
    """Point to the side branch on which Hugging Face converts a model's older weights."""
    if Path(name).is_dir():
        return ""
    from huggingface_hub import HfApi

    hub, (repository, _) = HfApi(), split_revision(name)
    with suppress(Exception):  # the hint below serves, whatever keeps the hub from answering
        proposals = hub.list_repo_refs(repository, include_pull_requests=True).pull_requests or []
        branches = sorted((each.ref for each in proposals), key=lambda ref: (len(ref), ref))
        for branch in branches[:_MOST_BRANCHES_TRIED]:
            if hub.file_exists(repository, file, revision=branch):
                return (
                    f"Its side branch {branch} has that file. Anyone can add such a branch: see "
                    f"under Community on the model's page who did, and name the model as "
                    f"{repository}@{branch}"
                )
    return (
        "Many older models have that file on a side branch, listed under Community on the "
        f"model's page. Name one as in {repository}@refs/pr/1"
    )


def _hub_file(repository: str, revision: str, file: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if (known := try_to_load_from_cache(repository, file, revision=revision)) is not None:
            return Path(known) if isinstance(known, str) else None
        return Path(hf_hub_download(repository, file, revision=revision))
    except errors.LocalEntryNotFoundError as error:
        raise _unreachable(repository, revision, file, error.__cause__) from None
    except errors.EntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise InputError(
            f"The model {repository!r} is gated: its owner decides who may download it.",
            f"Ask for access at https://huggingface.co/{repository}, and then {_LOG_IN}.",
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(
            f"The model {repository!r} has no revision {revision!r}.",
            f"Give a branch, a tag or a commit after the @, as in {repository}@main.",
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"The model {repository!r} cannot be loaded: it is no folder, and Hugging Face gives "
            "out no model of that name.",
            "Check the spelling. A folder's path starts at the project's root. For a private "
            f"model, {_LOG_IN}.",
        ) from None
    except Exception as error:  # the hub passes on the errors of whichever client it uses
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise _refused(repository, error) or InputError(
            f"The download of {file} of the model {repository!r} broke off: {cause}.",
            "Check the connection and the space on the disk, and run the step again.",
        ) from None


def _unreachable(repository: str, revision: str, file: str, cause: object) -> InputError:
    from huggingface_hub import try_to_load_from_cache

    if refusal := _refused(repository, cause):
        return refusal
    state, remedy = "is not downloaded", WITHOUT_DOWNLOAD
    if try_to_load_from_cache(repository, CONFIG, revision=revision):
        state = f"is only partly downloaded, without its {file}"
    elif try_to_load_from_cache(repository, CONFIG):
        state += f" at the revision {revision}"
        remedy = f"Connect for one run, or name the copy that you have as {repository}@main."
    return InputError(
        f"The model {repository!r} {state}, and Hugging Face cannot be reached.", remedy
    )


def _refused(repository: str, error: object) -> InputError | None:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status is None:
        return None
    answer = f"Hugging Face answers {status} for the model {repository!r}."
    if status == 404:
        return _PlainNotFound(answer, "Check the spelling, and HF_ENDPOINT if it is set.")
    remedy = "Run the step again later."
    if status == 429:
        remedy = f"It limits downloads. Wait some minutes, or {_LOG_IN} for a higher limit."
    elif status < 500:
        remedy = f"If the model is private, {_LOG_IN}. Or a proxy keeps it from you."
    return InputError(answer, remedy)
