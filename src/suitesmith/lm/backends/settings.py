"""Where and how a model runs."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from suitesmith.lm.chat import Positive

Kind = Literal["transformers", "mlx", "server"]
Device = Literal["auto", "cpu", "cuda", "mps"]

_FIXED_WHEN_LOADING = {
    "dtype",
    "torch_dtype",
    "trust_remote_code",
    "use_safetensors",
    "weights_only",
}
_ADDRESS = re.compile(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::(\d+))?(/[^\s?#]*)?")


class Backend(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    kind: Kind = "transformers"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is bfloat16 if the hardware supports it; else float16 on CUDA, float32 elsewhere."""
    device: Device = "auto"
    """`auto` is CUDA, else Apple's GPU, else the CPU."""
    batch_size: Positive = 32
    """How many replies a local model generates at once."""
    from_pretrained: dict[str, Any] = {}
    """Extra arguments for transformers' `from_pretrained`, such as `quantization_config`."""
    endpoint: str | None = None
    """The server's OpenAI-compatible address, such as `http://localhost:8080/v1`."""
    concurrency: Positive = 4
    """How many requests are sent to a server at once."""
    timeout: Annotated[float, Meta(gt=0)] = 600.0
    """The time limit for one request to a server, in seconds."""
    retries: Annotated[int, Meta(ge=0)] = 4
    """How many times to retry a request after a transient error."""
    fields: dict[str, Any] = {}
    """Added to every request to a server, overriding our own fields. Null removes a field."""
    reuse_replies: bool = False
    """Keep a server's replies for later runs. Safe only if the served model never changes."""

    def __post_init__(self) -> None:
        if (self.kind == "server") != (self.endpoint is not None):
            raise ValueError("`kind: server` and `endpoint` go together")
        if self.fields and self.kind != "server":
            raise ValueError("`fields` are for a server, so they need an `endpoint`")
        if ours := {"model", "messages", "prompt", "stream"} & self.fields.keys():
            raise ValueError(f"`fields` cannot set {min(ours)}")
        if self.from_pretrained and self.kind != "transformers":
            raise ValueError("`from_pretrained` is for the transformers back end")
        if fixed := _FIXED_WHEN_LOADING & self.from_pretrained.keys():
            raise ValueError(
                f"`from_pretrained` cannot set {min(fixed)}. The number type is `dtype`, and "
                "neither pickles nor a model's own code are ever loaded"
            )
        # Refuse a password or query string in the URL, since it is printed and recorded.
        if self.endpoint is not None and not _is_address(self.endpoint):
            raise ValueError(
                "`endpoint` must be like http://localhost:8080/v1; keys go in SUITESMITH_API_KEY"
            )


def _is_address(text: str) -> bool:
    found = _ADDRESS.fullmatch(text)
    return found is not None and int(found[1] or 0) < 2**16
