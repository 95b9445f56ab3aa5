"""Checks across sections of the settings: that they agree, and that their files exist."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from suitesmith.errors import InputError, require_extra
from suitesmith.lm.generate import check_decoding
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.import_paths import is_suitesmith, package_path
from suitesmith.lm.training.methods import check_method
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Settings, bad_setting

_GRADE_METRICS = """grounded_score validity grounded_validity mutation_score arith_score
tests_per_suite right_as_written pass_rate whole_suite_score bugs_caught union_score"""
_METRICS_BY_MEASURES = {
    None: "",
    "alarms": "bug_flagged false_alarm true_alarms_per_suite false_alarms_per_suite",
    "completions": "parses vacuous repeated_form",
    "files": "pass_rate any_pass all_pass line_coverage branch_coverage file_mutation_score",
}


def check(settings: Settings) -> None:
    _check_extras_installed(settings)
    _check_inputs(settings)
    _check_synthesis(settings)
    _check_training(settings)
    _check_arms(settings)
    _check_evaluation(settings)


def _check_extras_installed(settings: Settings) -> None:
    if settings.executor == "ray":
        require_extra("ray", "ray")
    backends = [settings.backend, *(arm.backend for arm in settings.arms.values())]
    if any(backend and backend.kind == "mlx" for backend in backends):
        require_extra("mlx", "mlx_lm")


def _check_inputs(settings: Settings) -> None:
    """Require each local file to be a DVC dependency of its stage, so that an edit reruns it."""
    sections = {
        "pool": "pool",
        "corpus": "corpus",
        "selection": "stage_c",
        "models": "models",
        "synthesis": "synthesis",
    }
    for slot, section in sections.items():
        for key, path in _local_paths(msgspec.to_builtins(getattr(settings, section)), section):
            if not os.path.exists(path):
                raise bad_setting(key, f"{path} does not exist")
            _check_dependency(settings, slot, Path(path), key)


def _check_dependency(settings: Settings, slot: str, path: Path, key: str) -> None:
    """Require `path`, named by the setting `key`, to be in `inputs.<slot>`, which DVC tracks."""
    dependency = Path(os.path.abspath(getattr(settings.inputs, slot)))
    if not Path(os.path.abspath(path)).is_relative_to(dependency):
        raise bad_setting(f"inputs.{slot}", f"it must be {path}, which `{key}` names")
    if Path.cwd().is_relative_to(dependency):
        raise bad_setting(key, "put the local files of its stage in one folder of their own")


def _local_paths(node: object, key: str) -> Iterator[tuple[str, str]]:
    """Yield the dotted key and value of each setting under `node` that names a local path."""
    if isinstance(node, list | tuple):
        for index, item in enumerate(node):
            yield from _local_paths(item, f"{key}[{index}]")
    elif isinstance(node, dict):
        for name, value in node.items():
            if not isinstance(value, str):
                yield from _local_paths(value, f"{key}.{name}")
            elif name == "path" or (name in ("name", "adapter") and os.path.exists(value)):
                yield f"{key}.{name}", value


def _check_synthesis(settings: Settings) -> None:
    for name, synthesis in settings.synthesis.items():
        if settings.models.get(synthesis.teacher) is None:
            raise bad_setting(f"synthesis.{name}.teacher", "it must be one of `models`")
        for slot in "pool", "corpus":
            if Path(getattr(settings.inputs, slot)) != layout.SYNTHESIS:
                raise bad_setting(f"inputs.{slot}", f"with `synthesis`, use {layout.SYNTHESIS}")
        if settings.stage_b.filters:
            raise bad_setting("stage_b.filters", "synthesis has run its rows already; give none")


def _check_training(settings: Settings) -> None:
    needed = settings.adapters or "tokens" in settings.stage_c.filters
    if "base" not in settings.models or (needed and settings.models["base"] is None):
        raise bad_setting("models.base", "missing; adapters are trained from it")
    _check_prompt("prompt", settings.prompt, settings.prefill)
    made = {layout.rows(stage) for stage in layout.CURATION}
    for name, adapter in settings.adapters.items():
        training, prompt = settings.training(name), layout.prompt(settings.prompt_of(name))
        if adapter.prompt:
            _check_prompt(f"adapters.{name}.prompt", adapter.prompt, settings.prefill)
            _check_dependency(settings, "prompts", prompt, f"adapters.{name}.prompt")
        try:
            check_method(training, load_prompt(prompt), settings.backend)
        except InputError as error:
            raise InputError(f"cannot train the adapter `{name}`: {error}") from None
        for key, value in ("train.method", training.method), ("train.reward", training.reward):
            if value and ":" in value and not is_suitesmith(module := value.partition(":")[0]):
                _check_dependency(settings, "training", package_path(module), key)
        if Path(adapter.rows) not in made and not os.path.isfile(adapter.rows):
            raise bad_setting(f"adapters.{name}.rows", f"no stage makes {adapter.rows}")


def _has_model(settings: Settings, weights: str) -> bool:
    """False for a control whose entry in `models` is null."""
    return settings.models.get(Path(weights).stem, True) is not None


def _check_arms(settings: Settings) -> None:
    made = [layout.MODELS / f"{name}.json" for name in settings.models]
    made += [layout.ADAPTERS / name for name in settings.adapters]
    for name, arm in settings.arms.items():
        _check_prompt(f"arms.{name}.prompt", arm.prompt, settings.prefill)
        decoding = settings.decoding_of(name)
        try:
            check_decoding(load_prompt(layout.prompt(arm.prompt)), decoding)
        except InputError as error:
            raise bad_setting(f"arms.{name}.decoding", str(error)) from None
        path, has_model = Path(arm.weights), _has_model(settings, arm.weights)
        if arm.add == "blind" and has_model and not load_prompt(layout.prompt(arm.prompt)).calls:
            raise bad_setting(f"arms.{name}.add", "`blind` pads only calls-only replies, or none")
        # Other files in models/ are left over from another profile, and may be stale.
        if path not in made and (path.is_relative_to(layout.MODELS) or not path.exists()):
            raise bad_setting(
                f"arms.{name}.weights",
                f"{path} is neither a file or folder of yours nor one of: "
                + ", ".join(map(str, made)),
            )
    for name, measured in settings.losses.items():
        if name not in settings.arms or settings.arms[name].weights != measured.weights:
            raise bad_setting(f"losses.{name}", "no arm has that name and those weights")
        if not _has_model(settings, measured.weights):
            raise bad_setting(f"losses.{name}", "that arm has no model, and so no loss")
    settings.stats.check(settings.arms)


def _check_prompt(key: str, name: str, prefill: str) -> None:
    if not (path := layout.prompt(name)).exists():
        known = ", ".join(sorted(each.stem for each in path.parent.glob("*.toml")))
        raise bad_setting(key, f"there is no {path}; the prompts are: {known}")
    try:
        load_prompt(path, prefill=prefill)
    except InputError as error:
        raise bad_setting("prefill" if "`prefill`" in str(error) else key, str(error)) from None


def _check_evaluation(settings: Settings) -> None:
    levels = settings.harness.levels
    if len(set(levels)) < len(levels):
        raise bad_setting("harness.levels", "a level is repeated")
    if not levels and settings.measures is None:
        raise bad_setting("harness.levels", "with no level and no `measures`, nothing is scored")
    if levels and settings.mutants.catalogue is None and settings.stats.metric.endswith("_score"):
        raise bad_setting("mutants.catalogue", f"`{settings.stats.metric}` needs one")
    if levels and settings.stats.level not in levels:
        raise bad_setting("stats.level", f"it must be one of `harness.levels`: {', '.join(levels)}")
    if settings.measures == "files" and settings.mutants.catalogue is None:
        raise bad_setting("mutants.catalogue", "`measures: files` needs one")
    if settings.measures == "alarms" and levels:
        raise bad_setting("harness.levels", "with `measures: alarms` the code is buggy; give none")
    metrics = ["cut_off", *_METRICS_BY_MEASURES[settings.measures].split()]
    if levels:
        if settings.harness.coverage:
            metrics += ["line_coverage", "branch_coverage"]
        metrics += _GRADE_METRICS.split()
        if settings.mutants.cosmic_ray:
            metrics.append("cosmic_ray_score")
    if settings.stats.metric not in metrics and not settings.stats.metric.startswith("pass_at_"):
        raise bad_setting("stats.metric", f"this profile measures: {', '.join(metrics)}")
