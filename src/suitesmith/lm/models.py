"""Opening a model."""

import platform
from importlib.util import find_spec

from suitesmith.errors import InputError, require_extra
from suitesmith.lm.backends.local import LocalModel
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Model
from suitesmith.lm.weights import Weights, pin


def open_model(name: str, *, endpoint: str | None = None) -> Model:
    """A Hub id, a folder or an adapter, run on this machine; or a name at `endpoint`."""
    if endpoint is not None:
        try:
            return load_model(Weights(name), Backend(kind="server", endpoint=endpoint))
        except ValueError as error:
            raise InputError(str(error)) from None
    use_mlx = find_spec("mlx_lm") and (platform.system() == "Darwin" or not find_spec("torch"))
    if not use_mlx:
        require_extra("transformers", "torch", "transformers", "peft")
    return load_model(pin(name), Backend(kind="mlx" if use_mlx else "transformers"))


def load_model(weights: Weights, backend: Backend) -> Model:
    """Replies are cached, and the weights are read only when one is missing."""
    if backend.kind != "server":
        return LocalModel(weights, backend)
    require_extra("server", "openai")
    from suitesmith.lm.backends.server import ServerModel

    return ServerModel(pin(weights.model, adapter=weights.adapter, served=True).model, backend)
