"""Finding an ESM checkpoint's files, and the fingerprint that tells it from any other."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from svm_core.errors import InputError

# Nothing else is downloaded, so neither a pickle nor code ever arrives.
_FILES = ["config.json", "vocab.txt", "*.safetensors", "model.safetensors.index.json"]


def require_extra(*modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"Embedding needs {' and '.join(missing)}, from the extra plm: "
            'run pip install ".[plm]" in the folder that strkernels was installed from'
        )


@dataclass(frozen=True)
class Checkpoint:
    """`depth` counts the transformer layers, and `width` the numbers that each gives for a residue."""

    folder: Path
    fingerprint: str
    depth: int
    width: int


def find_checkpoint(model: str) -> Checkpoint:
    """The checkpoint in the folder `model`, or of that name on the Hugging Face hub, downloaded once."""
    require_extra("torch", "transformers")
    local = Path(model).expanduser()
    folder = local if local.is_dir() else _download(model)
    if missing := _missing(folder):
        raise InputError(
            f"the checkpoint {model} has no {missing}: Embedding reads ESM-2 checkpoints in the safetensors format only"
        )
    files = sorted({file for pattern in _FILES for file in folder.glob(pattern)})
    return _read(folder, tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files))


def _missing(folder: Path) -> str | None:
    """A file that the folder lacks, as after a download that was cut short."""
    index = folder / "model.safetensors.index.json"
    shards = _json(index).get("weight_map", {}).values() if index.exists() else ["model.safetensors"]
    return next((name for name in ("config.json", "vocab.txt", *shards) if not (folder / name).is_file()), None)


@lru_cache(maxsize=8)
def _download(model: str) -> Path:
    """A copy on disk wins over a newer one on the hub, so that saved models keep working, offline too."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json")
        if isinstance(config, str) and not _missing(Path(config).parent):
            return Path(config).parent
        return Path(snapshot_download(model, allow_patterns=_FILES))
    except Exception as error:  # The hub's faults share no base class.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the checkpoint {model!r} is no folder, and could not be downloaded ({reason}). "
            "Check the name, the connection and that HF_HOME is writable, or give a folder as model"
        ) from error


@lru_cache(maxsize=8)
def _read(folder: Path, files: tuple[tuple[Path, int, int], ...]) -> Checkpoint:
    """Each file comes with its size and time, so that a changed one is read again."""
    config = _json(folder / "config.json")
    if config.get("model_type") != "esm":
        raise InputError(f"{folder} holds a model of type {config.get('model_type')!r}, and Embedding needs ESM-2")
    digest = hashlib.sha256()
    for file, _, _ in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return Checkpoint(folder, digest.hexdigest(), config["num_hidden_layers"], config["hidden_size"])


def _json(file: Path) -> dict:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file} is damaged ({error}): fetch the checkpoint again") from None
