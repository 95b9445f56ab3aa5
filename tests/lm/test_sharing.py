import pytest
import torch
from trl.trainer.utils import add_fused_lm_head

from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.backends.torch import load_base
from suitesmith.lm.training.trainers.sharing import NO_LOSS, share_prompts

BATCHES = {
    "one prompt": ([[5, 6, 7, 8, 9, 3], [5, 6, 7, 8, 4, 0]], [(1, 2), (2, 4)]),
    "two prompts": ([[5, 6, 7, 8, 9, 3], [5, 9, 7, 8, 4, 4]], [(1, 1), (2, 5)]),
    "padded on the left": ([[5, 6, 7, 8, 9, 3], [0, 5, 6, 7, 4, 4]], [(2, 6)]),
}
"""The rows, of which the last three tokens are the reply, and the shapes that are computed."""


@pytest.mark.parametrize(("rows", "shapes"), BATCHES.values(), ids=BATCHES)
def test_a_shared_prompt_is_computed_once_and_changes_no_result(tiny, rows, shapes):
    model = load_base(tiny, Backend(dtype="float32"))
    add_fused_lm_head(model, outputs=("log_probs", "entropy"))
    ids = torch.tensor(rows)
    labels = ids.masked_fill((ids == 0) | (torch.arange(6) < 3), NO_LOSS)

    def results():
        model.zero_grad()
        output = model(input_ids=ids, attention_mask=ids != 0, labels=labels, fused_lm_head=True)
        output.log_probs.sum().backward()
        return output.log_probs, output.entropy, [weight.grad for weight in model.parameters()]

    expected, seen = results(), []
    share_prompts(model)
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: seen.append(x[0].shape))
    torch.testing.assert_close(results(), expected, atol=1e-4, rtol=1e-4)
    assert seen == shapes
