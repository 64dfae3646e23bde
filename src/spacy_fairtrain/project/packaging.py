"""Building a model's wheel, and one of this library where the model needs it."""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from .. import __version__
from ..encoders.onnx_backend import why_torch_is_needed
from ..storage.files import read_json, staged, write_json, write_text
from ..storage.template import PACKAGE, template_files

_PLACEHOLDER = "model"
_VERSION = "1.0.0"


def package_name(corpus: str, model: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", f"{corpus}_{model}".lower()).strip("_")


def build_wheels(
    model: Path, name: str, card: str, licence: str, scores: Mapping[str, Any], folder: Path
) -> list[Path]:
    """Build the model's wheel in `folder`, with no network, and list the wheels to install.

    The library is on no index, so its wheel has to travel with the model's. The test
    `scores` take the place of those that training noted, which are of the dev set.
    """
    from spacy.cli.package import package
    from spacy.util import load_config

    components = str(load_config(model / "config.cfg")["components"])
    meta = read_json(model / "meta.json")
    noted = meta.get("performance", {})
    meta["performance"] = {key: scores[key] for key in noted if key in scores}
    requirements = [f"spacy{meta['spacy_version']}"]
    needs_library = "fairtrain" in components
    if needs_library:
        extra = "[transformers]" if _needs_torch(model, components) else ""
        requirements.append(f"spacy-fairtrain{extra}>={__version__}")
    with tempfile.TemporaryDirectory() as temporary, staged(folder) as scratch:
        source, built = Path(temporary, "model"), Path(temporary, "built")
        shutil.copytree(model, source)
        built.mkdir()
        for file in ("README.md", "MODEL_CARD.md"):  # the first becomes the wheel's description
            write_text(source / file, card)
        write_json(source / "meta.json", meta | {"requirements": requirements, "license": licence})
        with contextlib.redirect_stdout(io.StringIO()):
            package(
                source,
                built,
                name=_PLACEHOLDER,
                version=_VERSION,
                create_sdist=False,
                create_wheel=False,
                force=True,
                silent=True,
            )
        project = _renamed(next(built.iterdir()), meta["lang"], name)
        build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        command = [*build, "--outdir", str(scratch.resolve())]
        result = subprocess.run(
            command, cwd=project, capture_output=True, text=True, errors="replace", check=False
        )
        if result.returncode:
            raise OSError(
                f"The wheel could not be built:\n{result.stdout[-1500:]}{result.stderr[-1500:]}"
            )
        if needs_library:
            _library_wheel(scratch)
        return sorted(folder / wheel.name for wheel in scratch.iterdir())


def _needs_torch(model: Path, components: str) -> bool:
    if re.search("fairtrain.Transformer|fairtrain_reader", components):
        return True
    encoders = model.glob("*/weights") if "fairtrain_encoder" in components else []
    return any(why_torch_is_needed(str(weights)) for weights in encoders)


def _renamed(project: Path, lang: str, name: str) -> Path:
    """Give a package its name. spaCy mishandles one that starts with a digit or the language."""
    old, new = f"{lang}_{_PLACEHOLDER}", f"{lang}_{name}"
    (project / old / f"{old}-{_VERSION}").rename(project / old / f"{new}-{_VERSION}")
    (project / old).rename(project / new)
    write_json(project / "meta.json", read_json(project / "meta.json") | {"name": name})
    return project


def _library_wheel(folder: Path) -> None:
    """Pack this library from its installed files, since a user's project has no source."""
    from wheel.wheelfile import WheelFile

    stem = f"spacy_fairtrain-{__version__}"
    files = {
        path.relative_to(PACKAGE).as_posix(): path
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    files |= {f"template_files/{name}": path for name, path in template_files().items()}
    with WheelFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, path in files.items():
            wheel.write(path, f"spacy_fairtrain/{name}")
        for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
            wheel.writestr(
                f"{stem}.dist-info/{name}", distribution("spacy-fairtrain").read_text(name) or ""
            )
