"""The transformers back end, on CUDA, MPS or the CPU."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import torch
import transformers
from transformers.pytorch_utils import Conv1D

from suitesmith.errors import InputError, SetupError
from suitesmith.lm.adapters import (
    PROBE,
    LoraAdapter,
    Matrix,
    check_effect,
    load_adapter,
    projection_key,
)
from suitesmith.lm.backends.decoder import write
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.tokens import Encoded
from suitesmith.lm.weights import Weights, fetch

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


class TorchEngine:
    def __init__(self, weights: Weights, backend: Backend) -> None:
        self._batch_size = backend.batch_size
        adapter = load_adapter(weights)
        self.model = load_base(weights, backend)
        if not is_placed(self.model, backend):
            self.model.to(choose_device(backend))
        if adapter is not None:
            before = self.logits(PROBE)
            self.model = _adapt(self.model, adapter, weights)
            check_effect(before, self.logits(PROBE), weights)

    def write(self, drafts: Sequence[ReplyDraft]) -> Iterator[ReplyDraft]:
        return write(self.model, drafts, self._batch_size)

    @torch.no_grad()
    def loss(self, row: Encoded) -> float:
        ids = torch.tensor([row.prompt + row.target], device=self.model.device)
        kept = len(row.target)
        logits = self.model(ids[:, :-1], logits_to_keep=kept, use_cache=False).logits[0, -kept:]
        loss = torch.nn.functional.cross_entropy(logits.float(), ids[0, -kept:], reduction="sum")
        return loss.item()

    @torch.no_grad()
    def logits(self, tokens: Sequence[int]) -> Matrix:
        ids = torch.tensor([list(tokens)], device=self.model.device)
        logits: Matrix = self.model(ids, use_cache=False).logits[0].float().cpu().numpy()
        return logits


def choose_device(backend: Backend) -> str:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if backend.device == "auto":
        return next(device for device in present if present[device])
    if not present[backend.device]:
        raise SetupError(f"the device is set to {backend.device}, which torch cannot find here")
    return backend.device


def choose_dtype(backend: Backend) -> torch.dtype:
    """Resolve `auto`. Emulated bfloat16 is avoided: it trains some 20 times slower than float32.

    A CUDA card without bfloat16 uses float16, since a 4B model in float32 would fill 16 GB.
    """
    if backend.dtype != "auto":
        return _DTYPES[backend.dtype]
    match choose_device(backend):
        case "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.bfloat16 if native else torch.float16
        case "mps":
            native = torch.backends.mps.is_macos_or_newer(14, 0)
        case _:
            flags = torch.cpu.get_capabilities()
            native = bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def load_base(weights: Weights, backend: Backend) -> Any:
    folder = fetch(weights.model, weights.revision)
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=choose_dtype(backend),
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **deepcopy(backend.from_pretrained),  # transformers mutates its arguments.
        )
    except (OSError, TypeError, ValueError, RuntimeError, ImportError) as error:
        raise InputError(f"transformers cannot load {weights.model}: {error}") from None
    if missing := sorted(report["missing_keys"]):  # These weights would be left random.
        raise InputError(f"transformers finds no {missing[0]} in {weights.model}")
    # Reset the model's own generation defaults, which may sample or penalise repetition.
    model.generation_config = transformers.GenerationConfig()
    return model.eval()


def is_placed(model: Any, backend: Backend) -> bool:
    """Whether `from_pretrained` has chosen the model's devices, so that it must not be moved."""
    return "device_map" in backend.from_pretrained or _is_quantized(model)


def _is_quantized(model: Any) -> bool:
    return bool(getattr(model, "is_quantized", False))


def projections(model: Any) -> dict[str, str]:
    """The full name of each linear module in the model's layers, by `projection_key`."""
    return {
        key: name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D) and (key := projection_key(name))
    }


def set_factors(model: Any, names: dict[str, str], adapter: LoraAdapter) -> None:
    """Copy an adapter into the LoRA layers that PEFT has put at `names`."""
    for key, (a, b) in adapter.factors.items():
        layer = model.get_submodule(names[key])
        layer.lora_A.default.weight.data.copy_(torch.tensor(a))
        layer.lora_B.default.weight.data.copy_(torch.tensor(b))


def _adapt(model: Any, adapter: LoraAdapter, weights: Weights) -> Any:
    from peft import LoraConfig, get_peft_model

    names = projections(model)
    modules = {key: model.get_submodule(name) for key, name in names.items()}
    shapes = {
        key: (m.nf, m.nx) if isinstance(m, Conv1D) else (m.out_features, m.in_features)
        for key, m in modules.items()
    }
    adapter.check_fit(shapes, weights)
    config = LoraConfig(
        r=adapter.rank,
        lora_alpha=adapter.scale * adapter.rank,
        target_modules=[names[key] for key in adapter.factors],
    )
    adapted: Any = get_peft_model(model, config)
    set_factors(model, names, adapter)
    # Merging saves two matmuls per projection, but below float32 rounding would erase the adapter.
    exact = model.dtype == torch.float32 and not _is_quantized(model)
    return (adapted.merge_and_unload() if exact else model).eval()
