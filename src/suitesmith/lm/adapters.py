"""LoRA adapters, read from and written in both PEFT's layout and mlx-lm's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import safetensors.numpy
from msgspec import Meta, Struct
from numpy.typing import NDArray

from suitesmith.errors import InputError
from suitesmith.lm.weights import (
    ADAPTER_CONFIG,
    FOLDER_HASH,
    Weights,
    declared_base,
    fetch,
    read_config,
)
from suitesmith.records.files import atomic_write, write_json

Matrix = NDArray[np.float32]

PROBE = range(1, 9)
"""Arbitrary token ids, used to check that an adapter changes the logits."""
PEFT_FILE, MLX_FILE = "adapter_model.safetensors", "adapters.safetensors"
_FACTOR = re.compile(r"(?P<module>.+)\.lora_(?P<side>[ab])(?:\.weight)?", re.IGNORECASE)
_IN_LAYER = re.compile(r"(?:^|\.)(?:layers|h)\.(\d+\..+)")


class _PeftConfig(Struct):
    r: Annotated[int, Meta(ge=1)]
    lora_alpha: float
    peft_type: Literal["LORA"] = "LORA"
    use_rslora: bool = False
    alpha_pattern: Annotated[dict[str, Any], Meta(max_length=0)] | None = None
    """Must be empty: an adapter with a different alpha for some layers is refused."""


class _MlxParameters(Struct):
    scale: float


class _MlxConfig(Struct):
    lora_parameters: _MlxParameters


@dataclass(frozen=True)
class LoraAdapter:
    """A LoRA adapter: it adds `scale * b @ a` to the weight of each projection in `factors`."""

    base: str | None
    revision: str | None
    scale: float
    factors: dict[str, tuple[Matrix, Matrix]]
    """Maps a `projection_key` to `(a, b)`, whose shapes are (rank, inputs) and (outputs, rank)."""

    @property
    def rank(self) -> int:
        return len(next(iter(self.factors.values()))[0])

    @property
    def finite(self) -> bool:
        return all(np.isfinite(matrix).all() for pair in self.factors.values() for matrix in pair)

    def check_fit(self, shapes: Mapping[str, tuple[int, ...]], weights: Weights) -> None:
        """Raise unless the factors fit `shapes`, the (outputs, inputs) of each projection."""
        for name, (a, b) in self.factors.items():
            if shapes.get(name) != (len(b), a.shape[1]):
                raise InputError(
                    f"the adapter {weights.adapter} belongs to another model: {weights.model} has "
                    f"no projection layers.{name} from {a.shape[1]} to {len(b)} features"
                )


def projection_key(module: str) -> str | None:
    """A projection's name without its library's prefix: `model.layers.3.mlp.up` -> `3.mlp.up`."""
    found = _IN_LAYER.search(module)
    return found[1] if found else None


def check_effect(before: Matrix, after: Matrix, weights: Weights) -> None:
    """Raise if the logits are the same before and after loading the adapter."""
    if np.array_equal(before, after):
        raise InputError(f"the adapter {weights.adapter} changes nothing in {weights.model}")


def load_adapter(weights: Weights) -> LoraAdapter | None:
    """Read the adapter of `weights`, if any. Raise if it was trained on another base model."""
    if weights.adapter is None:
        return None
    adapter = read_adapter(fetch(weights.adapter, weights.adapter_revision))
    hashes = [r for r in (adapter.revision, weights.revision) if r and r.startswith(FOLDER_HASH)]
    if len(hashes) == 2:
        same = hashes[0] == hashes[1]
    else:
        same = adapter.base is None or _model_name(adapter.base) == _model_name(weights.model)
    if not same:
        raise InputError(
            f"the adapter {weights.adapter} was trained on another model ({adapter.base}) than "
            f"{weights.model} is now. If they are the same, correct its {ADAPTER_CONFIG}"
        )
    return adapter


def read_adapter(folder: Path) -> LoraAdapter:
    config = read_config(folder / ADAPTER_CONFIG)
    try:
        if "lora_parameters" in config:
            file, scale = MLX_FILE, msgspec.convert(config, _MlxConfig).lora_parameters.scale
        else:
            peft = msgspec.convert(config, _PeftConfig)
            file, scale = PEFT_FILE, peft.lora_alpha / peft.r ** (0.5 if peft.use_rslora else 1)
        factors = pair_factors(_read_tensors(folder / file))
    except (ValueError, OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{folder} is not a plain LoRA adapter: {error}") from None
    adapter = LoraAdapter(*declared_base(config), scale, factors)
    if not adapter.finite:
        raise InputError(f"the adapter {folder} holds NaN or infinite weights")
    return adapter


def pair_factors(tensors: Mapping[str, Matrix]) -> dict[str, tuple[Matrix, Matrix]]:
    """Pair LoRA tensors as `(a, b)`. PEFT saves `lora_A`; mlx-lm saves `lora_a`, transposed."""
    sides: dict[str, dict[str, Matrix]] = {}
    for key, matrix in sorted(tensors.items()):
        found = _FACTOR.fullmatch(key)
        if not found or not (name := projection_key(found["module"])) or matrix.ndim != 2:
            raise ValueError(f"{key} is not a factor of a projection in a layer")
        side = found["side"]
        sides.setdefault(name, {})[side.lower()] = matrix.T if side.islower() else matrix
    if lone := [name for name, pair in sides.items() if len(pair) < 2]:
        raise ValueError(f"layers.{lone[0]} has only one of its two factors")
    if len({rank for pair in sides.values() for rank in (len(pair["a"]), pair["b"].shape[1])}) != 1:
        raise ValueError("it needs at least one pair of factors, and all of one rank")
    return {name: (pair["a"], pair["b"]) for name, pair in sides.items()}


def layers_name(weights: Weights, adapter: LoraAdapter, *, loaded: str) -> str:
    """Find the layers' prefix in the base checkpoint. `loaded` is their prefix in memory.

    The two can differ: transformers loads Qwen3.5's `model.language_model.layers` as
    `model.layers`. vLLM needs the checkpoint's prefix, and some versions silently ignore an adapter
    that has the other.
    """
    names: set[str] = set()
    for file in fetch(weights.model, weights.revision).glob("*.safetensors"):
        with safetensors.safe_open(file, "numpy") as tensors:
            names.update(tensors.keys())
    suffixes = [f".{name}.weight" for name in adapter.factors]
    prefixes = sorted(
        name.removesuffix(suffixes[0]) for name in names if name.endswith(suffixes[0])
    )
    fitting = [
        prefix for prefix in prefixes if all(prefix + suffix in names for suffix in suffixes)
    ]
    # A checkpoint saved without the LM head has a shortened prefix, such as GPT-2's `h` for
    # `transformer.h`. Keep the full prefix.
    if not fitting or any(f".{loaded}".endswith(f".{prefix}") for prefix in fitting):
        return loaded
    return next((prefix for prefix in fitting if "language_model" in prefix), loaded)


def write_peft(adapter: LoraAdapter, folder: Path, *, layers: str = "model.layers") -> None:
    """Save for PEFT and vLLM. `layers` is the base checkpoint's name for its layers."""
    tensors = {
        f"base_model.model.{layers}.{name}.lora_{side}.weight": matrix
        for name, pair in adapter.factors.items()
        for side, matrix in zip("AB", pair, strict=True)
    }
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": adapter.base,
        "revision": adapter.revision,
        "r": adapter.rank,
        "lora_alpha": adapter.scale * adapter.rank,
        # Full names, so PEFT raises on a model with different names instead of adapting nothing.
        "target_modules": [f"{layers}.{name}" for name in adapter.factors],
    }
    _write(folder, PEFT_FILE, tensors, config)


def write_mlx(adapter: LoraAdapter, folder: Path, *, layers: str = "model.layers") -> None:
    """Save for `mlx_lm.load`. `layers` is the path of the layers in mlx-lm's model."""
    tensors = {
        f"{layers}.{name}.lora_{side}": matrix.T
        for name, pair in adapter.factors.items()
        for side, matrix in zip("ab", pair, strict=True)
    }
    config = {
        "fine_tune_type": "lora",
        "model": adapter.base,
        "revision": adapter.revision,
        "num_layers": 0,  # The keys are whole paths, so no count of layers is needed.
        "lora_parameters": {
            "rank": adapter.rank,
            "scale": adapter.scale,
            "dropout": 0.0,
            "keys": [f"{layers}.{name}" for name in adapter.factors],
        },
    }
    _write(folder, MLX_FILE, tensors, config)


def _write(folder: Path, name: str, tensors: dict[str, Matrix], config: object) -> None:
    with atomic_write(folder / name) as file:
        file.write(safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in tensors.items()}))
    write_json(folder / ADAPTER_CONFIG, config)


def _read_tensors(path: Path) -> dict[str, Matrix]:
    tensors = {}
    for key, tensor in safetensors.deserialize(path.read_bytes()):
        if tensor["dtype"] == "BF16":  # numpy has no bfloat16. It is the top half of a float32.
            values = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
        elif kind := {"F16": "<f2", "F32": "<f4"}.get(tensor["dtype"]):
            values = np.frombuffer(tensor["data"], kind)
        else:
            raise ValueError(f"{key} has the type {tensor['dtype']}")
        tensors[key] = values.astype(np.float32).reshape(tensor["shape"])
    return tensors


def _model_name(name: str) -> str:
    """Strip the owner, folder and precision, so that conversions of a model compare equal."""
    cached = re.search(r"models--.+--([^/]+)/snapshots/", name)
    last = cached[1] if cached else Path(name).name
    return re.sub(r"(-(mlx|bf16|fp16|fp32|\dbit))+$", "", last.lower())
