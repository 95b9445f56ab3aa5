"""The schema of params.yaml, which is validated whole before any stage does any work."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from suitesmith.analysis.settings import Benchmark, StatsSettings
from suitesmith.corpus.executed import ExecutedSettings
from suitesmith.corpus.load import CorpusSettings
from suitesmith.corpus.pool import PoolSettings
from suitesmith.corpus.selection import SelectionSettings
from suitesmith.corpus.static import StaticSettings
from suitesmith.corpus.vacuous import Mode, VacuitySettings
from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Positive
from suitesmith.lm.training.settings import Training
from suitesmith.mutants import Catalogue
from suitesmith.records.grade import Level
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.settings import SynthesisSettings

T = TypeVar("T")

_NAME = r"[A-Za-z][\w-]*"
Name = Annotated[str, Meta(pattern=f"^{_NAME}$")]
"""The name of an arm, model, etc. It must be safe in a stage's name, a path and a Hydra key."""
Curation = Literal["corpus", "filter_vacuous", "curate_stageA", "curate_stageB", "curate_stageC"]
Measured = Literal["completions", "files", "alarms"]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A section of the settings, in which an unknown key is an error."""


class ModelSettings(Section, frozen=True):
    name: str
    """A Hugging Face Hub id, a folder or, with `served`, the model's name on its server."""
    revision: str | None = None
    adapter: str | None = None
    served: bool = False


class Train(Training, frozen=True, kw_only=True):
    seeds: Annotated[tuple[Seed, ...], Meta(min_length=1)] = (0,)
    """Each adapter is trained once with each seed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed:
            raise ValueError("`seed` is not used here; set `seeds`, a list")
        if self.sampling.level == "search":
            raise ValueError("`sampling.level` cannot be search, which does the model's work")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("`seeds` has a repeat")

    def with_seed(self, seed: int) -> Training:
        fields = {name: getattr(self, name) for name in Training.__struct_fields__}
        return replace(Training(**fields), seed=seed)


class Synthesis(SynthesisSettings, frozen=True, kw_only=True):
    teacher: Name
    """The name, in `models`, of the model that writes the tests."""
    backend: Backend | None = None
    """The teacher's back end, overriding the top-level `backend`."""


class AdapterSettings(Section, frozen=True):
    rows: str
    """The file of examples to train on."""
    prompt: Name | None = None
    """The prompt for training and checkpoint selection, overriding the top-level `prompt`."""
    train: dict[str, Any] = {}
    """Overrides of the top-level `train` settings."""
    vacuity: Mode | None = None
    """A mode of the vacuous-test filter to apply to `rows`, so that one run can compare modes."""


class Select(Section, frozen=True):
    by: Literal["score", "loss"] = "score"
    """Choose the checkpoint by its grounded score on dev, or by its validation loss."""
    level: Literal["study", "repair"] = "repair"
    max_calls: Positive = 50
    """Only a suite's first N calls earn kills, so that looping over many inputs doesn't pay."""
    max_tokens: Positive = 1024
    """Longer validation rows are left out of the loss."""


class ArmSettings(Section, frozen=True):
    weights: str
    """A model's file in models/, an adapter's folder, or a .jsonl file of recorded replies."""
    prompt: Name
    backend: Backend | None = None
    """Overrides the top-level `backend`."""
    decoding: dict[str, Any] = {}
    """Overrides of the top-level `decoding` settings."""
    max_tests: Positive | None = None
    """A benchmark's cap: only a reply's first N tests count, and the search keeps N cases."""
    add: Literal["blind", "search"] | None = None
    """For control arms: add fixed-argument calls (`blind`) or the search's cases to each reply."""


class Mutants(Section, frozen=True):
    catalogue: Catalogue | None = "study"
    cosmic_ray: bool = True
    """Also score against cosmic-ray's mutants, which neither curation nor search ever sees."""


class Harness(Section, frozen=True):
    levels: tuple[Level, ...] = ("study", "repair", "search")
    seed: Seed = 0
    coverage: Literal["function", "module"] | None = None
    """Also measure coverage, of the function or of the module less its imports, as in TestEval."""


class InputPaths(Section, frozen=True):
    """For each stage that may read local files, the file or folder that DVC tracks for it."""

    pool: str
    corpus: str
    selection: str
    models: str
    synthesis: str
    prompts: str = "conf/nothing"
    """The path that holds the adapters' own prompts."""
    training: str = "conf/nothing"
    """The path that holds the user's own training methods and rewards."""


class Settings(Section, frozen=True, kw_only=True):
    profile: str
    lib: str
    python: str
    executor: Literal["local", "ray"]
    ray_address: str
    workers: Positive | None
    sandbox: Sandbox
    inputs: InputPaths

    synthesis: dict[Name, Synthesis]
    pool: PoolSettings
    corpus: CorpusSettings
    vacuity: VacuitySettings
    stage_a: StaticSettings
    stage_b: ExecutedSettings
    stage_c: SelectionSettings
    exports: tuple[Curation, ...]
    published: dict[str, int]
    """By stage, the number of rows that a published run kept, to show beside our counts."""

    models: dict[Name, ModelSettings | None]
    backend: Backend
    prompt: Name
    prefill: str
    decoding: Decoding
    train: Train
    adapters: dict[Name, AdapterSettings]
    select: Select

    arms: Annotated[dict[Name, ArmSettings], Meta(min_length=1)]
    losses: dict[Name, ArmSettings]
    mutants: Mutants
    harness: Harness
    measures: Measured | None
    stats: StatsSettings
    benchmark: Benchmark | None = None

    def training(self, adapter: str) -> Train:
        merged = _merge(msgspec.to_builtins(self.train), self.adapters[adapter].train)
        return _convert(merged, Train, f"adapters.{adapter}.train")

    def prompt_of(self, adapter: str) -> str:
        return self.adapters[adapter].prompt or self.prompt

    def decoding_of(self, arm: str) -> Decoding:
        merged = msgspec.to_builtins(self.decoding) | self.arms[arm].decoding
        return _convert(merged, Decoding, f"arms.{arm}.decoding")


_MAPPINGS: dict[str, Any] = {
    "synthesis": Synthesis,
    "models": ModelSettings | None,
    "adapters": AdapterSettings,
    "arms": ArmSettings,
    "losses": ArmSettings,
}


def to_settings(params: dict[str, Any]) -> Settings:
    # msgspec's errors don't name a mapping's bad key, so convert each entry alone first.
    for key, kind in _MAPPINGS.items():
        if not isinstance(params.get(key), dict):
            continue
        for name, entry in params[key].items():
            if not re.fullmatch(_NAME, str(name)):
                raise bad_setting(
                    f"{key}.{name}", "a name is a letter, then letters, digits, _ or -"
                )
            _convert(entry, kind, f"{key}.{name}")
    return _convert(params, Settings)


def _convert(value: object, kind: type[T], key: str = "") -> T:
    """Convert `value`, the setting `key`, to `kind`. An error names the dotted key at fault."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `")
        key += place.rpartition("$")[2].rstrip("`")
        if field := re.fullmatch(
            r"Object (contains unknown|missing required) field `(.*)`", problem
        ):
            key += f".{field[2]}"
            problem = "no such setting" if "unknown" in field[1] else "missing"
        raise bad_setting(key.lstrip("."), problem[0].lower() + problem[1:]) from None


def bad_setting(key: str, problem: str) -> InputError:
    return InputError(f"bad setting `{key}`: {problem}")


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge(base[key], new)
        if isinstance(new, dict) and isinstance(base.get(key), dict)
        else new
        for key, new in changes.items()
    }
