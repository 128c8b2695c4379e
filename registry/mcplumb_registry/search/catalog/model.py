"""The embedding model, which runs on this machine and is downloaded once."""

import os
import platform
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.progress import Progress
from mcplumb_registry.search.catalog import store

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NAME = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
VARIABLE = "MCPLUMB_MODEL_DIR"  # A copy of that model, for a machine that cannot reach the hub.

_NETWORK = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"

Embed = Callable[[str], "NDArray[np.float32]"]  # Gives a vector of length 1. Threads may share it.


class Missing(Error):
    """The model cannot be used here."""


def installed() -> bool:
    """Whether the libraries of the `semantic` extra are there."""
    return all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")))


def _folder(host: Host) -> Path:
    return Path(host.env.get(VARIABLE) or store.folder(host) / "model")


def _absent(host: Host) -> list[str]:
    return [name for name in (_NETWORK, _TOKENIZER) if not (_folder(host) / name).is_file()]


def fetch(host: Host, on_progress: Progress) -> None:
    """Download the model, unless it is here.

    No search does this, since the hub's client takes half a minute to give up on a hub that is out of reach.
    """
    if host.env.get(VARIABLE) or not _absent(host):
        return
    on_progress("Downloading the model (23 MB)", 0, None)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    try:
        for name in _absent(host):
            hf_hub_download(NAME, name, local_dir=_folder(host))
    except Exception as error:  # The hub's client passes on those of whichever HTTP library it has.
        hint = f"Check your connection, or set {VARIABLE} to a copy of {NAME}."
        raise Missing("The model could not be downloaded.", hint) from error


def load(host: Host) -> Embed:
    """The model, ready to embed. Raises `Missing` if it or its libraries are not here."""
    if not installed():
        if host.platform == "darwin" and platform.machine() == "x86_64":
            raise Missing("The `semantic` extra has no build for Intel Macs.")
        raise Missing("The `semantic` extra is not installed.", "Reinstall mcplumb with it for a local one.")
    if absent := _absent(host):
        if host.env.get(VARIABLE):
            raise Missing(f"{_folder(host)} has no {absent[0]}.", f"Correct or unset {VARIABLE}.")
        raise Missing("The model has not been downloaded.", "Run `mcp catalog update`.")
    return _start(_folder(host))


def _start(folder: Path) -> Embed:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, and starts with the import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads take longer to start than a search does.
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped]
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()  # Windows has a second kind.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Texts are too short to share out; many texts are shared out instead.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # Costs more than it saves.
    try:
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
        session = onnxruntime.InferenceSession(folder / _NETWORK, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a base class for its own.
        raise Missing(f"The model in {folder} cannot be read.", "Delete it and run `mcp catalog update`.") from error

    def embed(text: str) -> "NDArray[np.float32]":
        # One at a time: the model is quantised by batch, so a text's vector would depend on its neighbours.
        ids = np.array([tokenizer.encode(text, padding=None).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = session.run(None, inputs)
        by_token = outputs[0][0]  # Of the first output, for the one text.
        vector: NDArray[np.float32] = by_token.mean(axis=0)
        return vector / np.linalg.norm(vector)

    return embed
