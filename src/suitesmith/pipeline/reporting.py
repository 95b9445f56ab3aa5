"""Gathering a run's files and manifests for the report and the cards."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from suitesmith.analysis.cards import datasheet, model_card
from suitesmith.analysis.report import Curve, write_report
from suitesmith.analysis.stats import Stats
from suitesmith.lm.prompts import Prompt, load_prompt
from suitesmith.lm.training.records import Point, TrainingStep
from suitesmith.pipeline import layout
from suitesmith.pipeline.runs import read_run, seeds_by_name
from suitesmith.pipeline.settings import Settings
from suitesmith.pipeline.summary import cautions, read, read_funnels
from suitesmith.pipeline.template import is_workspace
from suitesmith.records.files import write_json
from suitesmith.records.manifest import Manifest


def read_timings(settings: Settings) -> dict[str, float]:
    """Seconds to generate a suite, for each arm that ran a model."""
    timings = {arm: _manifest(f"generate@{arm}").timings for arm in settings.arms}
    return {arm: round(found["seconds_per_suite"], 3) for arm, found in timings.items() if found}


def write_page(settings: Settings, seconds: Mapping[str, float], path: Path) -> None:
    generated = [_manifest(f"generate@{arm}") for arm in settings.arms]
    models = {f"{each.model} {(each.revision or '')[:12]}" for each in generated if each.model}
    facts = {
        "Profile": settings.profile,
        "Commit": (_manifest("stats").commit or "")[:12],
        "Model": ", ".join(sorted(models)),
    }
    curves = {}
    for adapter in settings.adapters:
        for name, seed in seeds_by_name(adapter, sorted(settings.training(adapter).seeds)).items():
            curves[name] = _curve(settings, adapter, seed)
    write_report(
        read_run(settings.arms),
        read(layout.STATS, Stats),
        path,
        funnels=read_funnels(),
        published=settings.published,
        curves=curves,
        seconds=seconds,
        provenance={name: fact for name, fact in facts.items() if fact},
        cautions=cautions(settings.adapters),
        benchmark=settings.benchmark,
    )


def write_cards(settings: Settings, folder: Path) -> None:
    """A model card for each adapter, and a datasheet for the curated rows."""
    for adapter in settings.adapters:
        stages = [f"{stage}@{adapter}" for stage in ("prepare", "train_lora", "select_checkpoint")]
        manifests, weights = list(map(_manifest, stages)), layout.ADAPTERS / adapter
        path = layout.prompt(settings.prompt_of(adapter))
        prompt = load_prompt(path, prefill=settings.prefill)
        card = model_card(
            adapter,
            manifests,
            read(layout.STATS, Stats),
            arms=[name for name, arm in settings.arms.items() if Path(arm.weights) == weights],
            curve=_curve(settings, adapter, min(settings.training(adapter).seeds)),
            command=_reproduce_command(manifests[-1]),
            cautions=cautions([adapter]),
            applied=_effective_settings(settings, adapter, prompt),
        )
        _write_card(folder / "adapters" / adapter, card, manifests[-1])
        _write_prompt(folder / "adapters" / adapter / "prompt.toml", path, prompt.prefill)
    if funnels := read_funnels():
        manifests = list(map(_manifest, layout.CURATION))
        card = datasheet(
            f"suitesmith-{settings.profile}",
            manifests,
            funnels,
            command=_reproduce_command(manifests[-1]),
            published=settings.published,
        )
        _write_card(folder / "curated", card, manifests[-1])


def _effective_settings(settings: Settings, adapter: str, prompt: Prompt) -> dict[str, object]:
    """The effective values of the settings that an adapter or its prompt may override."""
    training = msgspec.to_builtins(settings.training(adapter))
    del training["seed"]  # The `seeds` key lists them all.
    decoding = prompt.calls.decoding(settings.decoding) if prompt.calls else settings.decoding
    return {
        "prompt": settings.prompt_of(adapter),
        "prefill": prompt.prefill,
        "decoding": msgspec.to_builtins(
            replace(decoding, samples=settings.decoding.samples, seed=settings.decoding.seed)
        ),
        "train": training,
    }


def _write_prompt(path: Path, original: Path, prefill: str) -> None:
    """Copy a prompt's file, with the shared `prefill` written in if it has none of its own."""
    text = original.read_text(encoding="utf-8-sig")
    if "prefill" not in tomllib.loads(text):
        text = f"prefill = {json.dumps(prefill, ensure_ascii=False)}\n{text}"
    path.write_text(text, encoding="utf-8")


def _write_card(folder: Path, card: str, manifest: Manifest) -> None:
    # The card's reproduce command reads this manifest, so omit this machine's path to Python.
    settings = {key: value for key, value in manifest.settings.items() if key != "python"}
    write_json(folder / "manifest.json", replace(manifest, settings=settings))
    (folder / "README.md").write_text(card, encoding="utf-8")


def _manifest(stage: str) -> Manifest:
    return read(layout.manifest(stage), Manifest)


def _curve(settings: Settings, adapter: str, seed: int) -> Curve:
    loss = read(layout.PLOTS / "loss" / adapter / f"seed-{seed}.json", list[TrainingStep])
    base, *dev = read(layout.PLOTS / "dev" / adapter / f"seed-{seed}.json", list[Point])
    chosen = read(layout.SELECTIONS / f"{adapter}.json", dict[str, dict[str, float | bool]])
    return Curve(
        loss={step.step: step.loss for step in loss},
        dev={point.step: point.value for point in dev},
        chosen=int(chosen[f"seed-{seed}"]["step"]),
        base=base.value,
        by=settings.select.by,
    )


def _reproduce_command(manifest: Manifest) -> str:
    lines = ["# In a clone of the repository that made this, with this folder's manifest.json:"]
    if manifest.commit:
        lines.append(f"git checkout {manifest.commit}")
    if is_workspace(Path()):
        lines.append("suitesmith init --upgrade .  # Points the clone at your environment.")
    lines += [f"# Git lacks this input, so supply it: {path!r}" for path in manifest.untracked]
    return "\n".join([*lines, "python -m suitesmith.pipeline --manifest manifest.json"])
