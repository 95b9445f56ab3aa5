import pytest
from huggingface_hub import DatasetCard, ModelCard

from suitesmith.analysis.cards import datasheet, model_card
from suitesmith.analysis.curves import Curve
from suitesmith.analysis.wording import interval
from suitesmith.records.funnel import Funnel
from suitesmith.records.manifest import Manifest


def manifest(licences):
    return Manifest(
        stage="train_lora@tuned",
        commit="0123456789abcdef",
        dirty=True,
        params={"train": {"lora": {"rank": 8}}, "prefill": "```python\n```\n<b>"},
        model="org/base",
        revision="abc",
        seeds=(7,),
        licences=licences,
        versions={"python": "3.11.7"},
    )


def test_a_model_card_is_read_by_the_hub_and_holds_the_runs_figures(make_results, stats_of):
    stats = stats_of(make_results({"zero": [1, 2] * 4, "tuned": [3, 4] * 4}))
    curve = Curve({1: 2.0}, {10: 0.2, 20: 0.3}, 20, 0.35)

    card = ModelCard(
        model_card(
            "tuned",
            [manifest({"CC-BY-NC-4.0": 96})],
            stats,
            arms=["tuned"],
            curve=curve,
            command="dvc repro",
        )
    )

    assert (card.data.base_model, card.data.license) == ("org/base", "cc-by-nc-4.0")
    assert [result.metric_value for result in card.data.eval_results] == [0.875]
    for fact in (
        interval(stats.find("tuned", "grounded_score")),
        "`tuned` is 0.500 above `zero`",
        "step 20, chosen by grounded score on dev: 0.300, against 0.350",
        "The base model did better there.",
        "For non-commercial use only",
        "\ntrain.lora.rank: 8\n",
        '\nprefill: "```python\\n```\\n<b>"\n',
        "```sh\ndvc repro\n```",
        "commit 0123456789ab, **with uncommitted changes**",
    ):
        assert fact in card.text


@pytest.mark.parametrize(
    ("licences", "name"),
    [
        ({"MIT": 1200}, "mit"),
        ({"MIT": 1, "Apache-2.0": 1}, "other"),
        ({"<img src=x> ![](x) | y": 1}, "other"),
        ({"": 3}, "unknown"),
        ({}, "unknown"),
    ],
)
def test_a_datasheet_is_read_by_the_hub(licences, name):
    funnels = {"A": Funnel(5000, 2000, {"impure": 3000}), "C": Funnel(2000, 1200, {"tokens": 800})}

    card = DatasetCard(datasheet("set", [manifest(licences)], funnels, command="dvc repro"))

    assert (card.data.license, card.data.size_categories) == (name, "1K<n<10K")
    assert "1,200 rows" in card.text
    assert "impure 3,000" in card.text
    assert "<img" not in card.text
    assert "![](" not in card.text
