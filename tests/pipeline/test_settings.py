import re
from pathlib import Path

import msgspec
import pytest

from suitesmith.errors import InputError
from suitesmith.pipeline import params
from suitesmith.pipeline.settings import to_settings

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _in_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def settings(*overrides):
    return params.validate(params.parse(params.compose(overrides)))


def names(group):
    return sorted(path.stem for path in (ROOT / "conf" / group).glob("*.yaml"))


def test_params_are_the_composition_of_conf():
    ours = params.read_params()
    composed = params.parse(params.compose([f"profile={ours['profile']}"]))
    assert not list(params.differences(ours, composed)), "python -m suitesmith.pipeline --compose"


@pytest.mark.parametrize("profile", names("profile"))
def test_every_profile_is_valid(profile, tmp_path):
    (replies := tmp_path / "replies.jsonl").touch()
    extra = [f"pool.frozen.path={replies}"] if profile == "replay" else []
    assert settings(f"profile={profile}", *extra).profile == profile


@pytest.mark.parametrize("method", names("method"))
def test_the_method_group_chooses_the_method(method):
    assert settings(f"method={method}").training("lora").method == method.replace(
        "grpo_calls", "grpo"
    )


def dotted_keys(tree, parent=""):
    for key, value in tree.items():
        yield f"{parent}{key}"
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{parent}{key}.")


def test_every_setting_is_in_conf_since_hydra_overrides_no_other():
    composed = params.parse(params.compose())
    known = set(dotted_keys(msgspec.to_builtins(to_settings(composed))))
    absent = known - set(dotted_keys(composed)) - {"train.seed"}
    assert not {key for key in absent if not key.startswith(("arms.", "adapters."))}
    backend = settings("backend.retries=9", "backend.timeout=5", "backend.concurrency=1").backend
    assert (backend.retries, backend.timeout, backend.concurrency) == (9, 5, 1)


def test_every_setting_that_the_docs_name_can_be_overridden():
    trees = [params.parse(params.compose([f"profile={name}"])) for name in names("profile")]
    accepted = {key for tree in trees for key in dotted_keys(tree)}
    text = "".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    named = re.findall(r"(?:`|-S '?)([a-z_]+(?:\.[a-z_]\w*)+)[`=:]", text)
    files = (".json", ".jsonl", ".py", ".yaml", ".md", ".toml")
    named = {key for key in named if key.split(".")[0] in accepted and not key.endswith(files)}
    assert len(named) > 30
    assert sorted(named - accepted) == []


def test_the_study_profile_has_the_published_settings():
    study = settings("profile=study")
    assert [study.training(name).max_examples for name in ("top4k", "top12k")] == [4000, None]
    assert (study.stats.level, study.stats.bootstrap, study.prefill) == ("study", "study", "")
    assert (study.train.learning_rate, study.train.lora.alpha) == (1e-4, 32)
    dpo = settings("profile=study", "method=dpo").train
    assert (dpo.learning_rate, dpo.lora.rank, dpo.lora.alpha / dpo.lora.rank) == (5e-6, 8, 2)


def test_an_adapter_departs_only_where_it_says():
    training = settings("+adapters.lora.train.lora.rank=4").training("lora")
    assert (training.lora.rank, training.lora.layers) == (4, settings().train.lora.layers)


def test_yaml_is_read_as_dvc_reads_it():
    assert params.parse("rate: 1e-5\nmode: off\n") == {"rate": 1e-5, "mode": "off"}


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ("train.lora.rank=0", "train.lora.rank"),
        ("train.lora.rank=eight", "train.lora.rank"),
        ("+train.lora.rnak=8", "train.lora.rnak"),
        ("train.lora.rnak=8", "train.lora.rnak"),
        ("~harness", "harness"),
        ("train.seeds=[1,1]", "seeds"),
        ("+train.seed=3", "seeds"),
        ("vacuity.mode=dorp", "vacuity.mode"),
        ("stage_a.filters=[pure,mutants]", "stage_a.filters[0]"),
        ("arms.zero.prompt=many", "arms.zero.prompt"),
        ("+models={a.b:null}", "models.a.b"),
        ("+arms.zero.colour=red", "arms.zero.colour"),
        ("arms.adapter.weights=models/adapters/gone", "arms.adapter.weights"),
        ("+adapters.lora.train.epochs=0", "adapters.lora.train.epochs"),
        ("adapters.lora.rows=nowhere.jsonl", "adapters.lora.rows"),
        ("models.base=null", "models.base"),
        ("+losses.blind={weights:models/none.json,prompt:zero}", "no model, and so no loss"),
        ("prefill=$nothing", "prefill"),
        ("harness.levels=[repair]", "stats.level"),
        ("~arms.style", "stats.contrasts"),
        ("stats.metric=grounded_scor", "stats.metric"),
        ("method=grpo backend.kind=server backend.endpoint=http://localhost:1", "backend.kind"),
        ("profile=replay pool.frozen.path=nowhere.jsonl", "pool.frozen.path"),
        ("profile=repo_smith synthesis.repos.loop.rounds=-1", "synthesis.repos.loop.rounds"),
        ("train.method=search_sft", "there is no method `search_sft`; give one of sft,"),
        ("train.method=absent.module:Mine", "cannot import `absent.module:Mine`"),
        ("train.method=json:loads", "no subclass"),
        ("train.reward=json:loads", "takes no `train.reward`"),
        ("method=grpo train.reward=json:loads", "inputs.training"),
        ("+adapters.lora.prompt=many", "adapters.lora.prompt"),
        ("method=best_calls +adapters.lora.prompt=zero", "needs a calls-only prompt"),
        ("+train.trl.learning_rate=1", "follows from `train.learning_rate`"),
        ("+backend.from_pretrained.trust_remote_code=true", "cannot set trust_remote_code"),
        ("profile=tiny", "profile/tiny"),
    ],
)
def test_a_bad_setting_is_named(overrides, key):
    with pytest.raises(InputError) as error:
        settings(*overrides.split())
    assert key in str(error.value)


def test_a_stage_depends_on_the_local_files_that_settings_name(tmp_path):
    (first := tmp_path / "a.jsonl").touch()
    (second := tmp_path / "b.jsonl").touch()
    one, other = (f"{{kind:table,path:{path}}}" for path in (first, second))
    assert settings(f"corpus.sources=[{one}]").inputs.corpus == str(first)
    assert settings(f"corpus.sources=[{one},{other}]").inputs.corpus == str(tmp_path)

    edited = params.parse(params.compose())
    edited["corpus"]["sources"] = [{"kind": "table", "path": str(first)}]
    with pytest.raises(InputError, match=r"`inputs\.corpus`: it must be .*a\.jsonl"):
        params.validate(edited)


def test_a_bad_setting_stops_the_first_stage_whichever_it_is_for(checkout):
    path = checkout / "params.yaml"
    path.write_text(path.read_text().replace("resamples: 2000", "resamples: many"))
    output = checkout.dvc("repro", status=255)
    assert "bad setting `stats.resamples`" in output
    assert "Traceback" not in output
    assert len(checkout.ran(output)) == 1
    assert not (checkout / "data").exists()


def test_edits_to_params_last_until_the_profile_changes(checkout, monkeypatch, capsys):
    monkeypatch.chdir(checkout.root)
    params.choose(["train.lora.rank=4"])
    assert params.choose([]).train.lora.rank == 4
    assert "train.lora.rank" in capsys.readouterr().err
    assert params.choose(["profile=smoke"]).train.lora.rank == 16
    assert params.choose([]).profile == "default"

    before = (checkout / "params.yaml").read_bytes()
    with pytest.raises(InputError):
        params.choose(["train.lora.rank=0"])
    assert (checkout / "params.yaml").read_bytes() == before
