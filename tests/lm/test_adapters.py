import json
import shutil
from dataclasses import replace as changed
from pathlib import Path

import mlx.core as mx
import mlx_lm
import numpy as np
import pytest
import torch
from mlx.utils import tree_flatten
from mlx_lm.tuner.utils import linear_to_lora_layers
from msgspec.structs import replace
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file

from suitesmith.errors import InputError
from suitesmith.lm.adapters import PROBE, read_adapter, write_mlx, write_peft
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.backends.torch import load_base
from suitesmith.lm.weights import Weights, pin

TORCH, MLX = Backend(dtype="float32"), Backend(kind="mlx", dtype="float32")


def peft_logits(model):
    return model.eval()(torch.tensor([list(PROBE)])).logits[0].detach().numpy()


def mlx_logits(model):
    model.eval()
    return np.array(model(mx.array([list(PROBE)]))[0])


@pytest.fixture(scope="module")
def from_peft(tiny, tmp_path_factory):
    """An adapter as PEFT itself saves it, and its unmerged logits."""
    config = LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", init_lora_weights=False)
    model = get_peft_model(load_base(tiny, TORCH), config)
    model.save_pretrained(folder := tmp_path_factory.mktemp("peft"))
    return folder, peft_logits(model)


@pytest.fixture(scope="module")
def from_mlx(tiny, tmp_path_factory):
    """An adapter as `mlx_lm.lora` saves it, which is the study's layout, and its logits."""
    model, _ = mlx_lm.load(tiny.model)
    model.freeze()
    parameters = {"rank": 4, "scale": 2.0, "dropout": 0.05, "alpha": 99}
    linear_to_lora_layers(model, 1, parameters)
    mx.random.seed(0)
    shapes = tree_flatten(model.trainable_parameters())
    tensors = {k: (mx.random.normal(v.shape) / 4).astype(mx.bfloat16) for k, v in shapes}
    model.load_weights(list(tensors.items()), strict=False)
    folder = tmp_path_factory.mktemp("mlx")
    mx.save_safetensors(str(folder / "adapters.safetensors"), tensors)
    config = {"model": "mlx-community/Tiny-bf16", "num_layers": 1, "lora_parameters": parameters}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder, mlx_logits(model)


@pytest.mark.parametrize("backend", [TORCH, MLX], ids=["transformers", "mlx"])
@pytest.mark.parametrize("made", ["from_peft", "from_mlx"])
@pytest.mark.usefixtures("device")
def test_either_layout_gives_its_logits_on_either_back_end(tiny, backend, made, request):
    folder, expected = request.getfixturevalue(made)
    adapted = load_engine(pin(tiny.model, adapter=str(folder)), backend).logits(PROBE)
    np.testing.assert_allclose(adapted, expected, atol=1e-3)
    assert abs(adapted - load_engine(tiny, backend).logits(PROBE)).max() > 0.5


def test_a_converted_adapter_loads_in_the_other_library(tiny, from_peft, from_mlx, tmp_path):
    write_mlx(read_adapter(from_peft[0]), tmp_path / "mlx")
    model, _ = mlx_lm.load(tiny.model, adapter_path=str(tmp_path / "mlx"))
    np.testing.assert_allclose(mlx_logits(model), from_peft[1], atol=1e-3)
    write_peft(read_adapter(from_mlx[0]), tmp_path / "peft")
    model = PeftModel.from_pretrained(load_base(tiny, TORCH), tmp_path / "peft")
    np.testing.assert_allclose(peft_logits(model), from_mlx[1], atol=1e-3)


def test_an_adapter_names_its_base(tiny, from_peft):
    weights = pin(str(from_peft[0]))
    assert replace(weights, adapter=None, adapter_revision=None) == tiny
    assert weights.adapter == str(from_peft[0])


@pytest.mark.parametrize("backend", [TORCH, MLX], ids=["transformers", "mlx"])
@pytest.mark.usefixtures("device")
def test_an_adapter_that_does_nothing_or_fits_nothing_is_an_error(
    tiny, from_peft, backend, tmp_path
):
    good = read_adapter(from_peft[0])
    a, b = good.factors["0.mlp.up_proj"]
    faults = {
        "changes nothing": changed(good, factors={"0.mlp.up_proj": (a, 0 * b)}),
        "no projection layers.7": changed(good, factors={**good.factors, "7.mlp.up_proj": (a, b)}),
        "no projection layers.0.mlp.down": changed(good, factors={"0.mlp.down_proj": (a, b)}),
        "NaN": changed(good, factors={"0.mlp.up_proj": (a, b * np.nan)}),
        "trained on another model .org/other": changed(good, base="org/other"),
        "trained on another model .*tiny": changed(good, revision="sha256:0"),
    }
    for message, adapter in faults.items():
        write_peft(adapter, tmp_path)
        with pytest.raises(InputError, match=message):
            load_engine(Weights(tiny.model, tiny.revision, str(tmp_path)), backend)


def test_every_tensor_must_be_understood(from_peft, tmp_path):
    file = Path(shutil.copytree(from_peft[0], tmp_path / "a"), "adapter_model.safetensors")
    tensors = {key: value.clone() for key, value in load_file(file).items()}
    save_file(tensors | {"base_model.model.lm_head.weight": torch.ones(2, 2)}, file)
    with pytest.raises(InputError, match=r"lm_head\.weight is not a factor"):
        read_adapter(file.parent)
    tensors.popitem()
    save_file(tensors, file)
    with pytest.raises(InputError, match="only one of its two factors"):
        read_adapter(file.parent)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="not a plain LoRA adapter"):
        read_adapter(file.parent)
