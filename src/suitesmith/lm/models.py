"""Choosing a back end, and making a `Model` on it."""

import platform
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from suitesmith.errors import InputError, require_extra
from suitesmith.lm.backends.local import LocalModel
from suitesmith.lm.backends.settings import Backend, Device, Kind
from suitesmith.lm.chat import Model
from suitesmith.lm.weights import Weights, pin, rough_size


def open_model(
    name: str,
    *,
    endpoint: str | None = None,
    device: Device = "auto",
    fields: Mapping[str, Any] | None = None,
) -> Model:
    """Open a model by Hub id or folder to run locally, or by its name on the server `endpoint`."""
    use_mlx = find_spec("mlx_lm") and (platform.system() == "Darwin" or not find_spec("torch"))
    local: Kind = "mlx" if use_mlx else "transformers"
    try:
        backend = Backend(
            kind=local if endpoint is None else "server",
            device=device,
            endpoint=endpoint,
            fields=dict(fields or {}),
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    if backend.kind == "transformers":
        require_extra("transformers", "torch", "transformers", "peft")
    return load_model(pin(name, served=endpoint is not None), backend)


def is_smaller(model: Model, parameters: float) -> bool:
    """Whether the model has fewer than `parameters`. False for a served model of unknown size."""
    return isinstance(model, LocalModel) and rough_size(model.weights) < parameters


def load_model(weights: Weights, backend: Backend) -> Model:
    """Make the `Model`. A local model caches replies, and loads weights only on a cache miss."""
    if backend.kind != "server":
        return LocalModel(weights, backend)
    require_extra("server", "httpx2")
    from suitesmith.lm.backends.server import ServerModel

    return ServerModel(pin(weights.model, adapter=weights.adapter, served=True).model, backend)
