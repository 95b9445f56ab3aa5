"""Model cards and datasheets for the Hugging Face Hub, filled in from a run's records."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

import jinja2
from huggingface_hub import DatasetCardData, EvalResult, ModelCardData
from msgspec.structs import replace

from suitesmith.analysis import tables, wording
from suitesmith.analysis.curves import Curve
from suitesmith.analysis.stats import Stats
from suitesmith.analysis.tables import TextTable
from suitesmith.records.funnel import Funnel
from suitesmith.records.manifest import Manifest

_TAGS = ["suitesmith", "test-generation", "mutation-testing"]
_HUB_LICENCES = frozenset(
    [
        "apache-2.0",
        "bsd-2-clause",
        "bsd-3-clause",
        "cc-by-4.0",
        "cc-by-nc-4.0",
        "cc-by-sa-4.0",
        "cc0-1.0",
        "gpl-2.0",
        "gpl-3.0",
        "isc",
        "lgpl-2.1",
        "lgpl-3.0",
        "mit",
        "mpl-2.0",
        "unlicense",
    ]
)
"""Licence ids that the Hub accepts. It rejects a card with an unknown id, so that is `other`."""
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def model_card(
    name: str,
    manifests: Sequence[Manifest],
    stats: Stats,
    *,
    arms: Sequence[str],
    curve: Curve,
    command: str,
    cautions: Sequence[str] = (),
    applied: Mapping[str, object] = {},
) -> str:
    """The README of an adapter, from the manifests of the stages that made it, in order.

    `arms` are the arms that use the adapter, and `command` is the shell text that reproduces it.
    `applied` has the effective values of the settings that the adapter or its prompt overrides.
    """
    base = next((each for each in manifests if each.model), manifests[-1])
    licences = _licences(manifests)
    metadata = ModelCardData(
        model_name=name,
        base_model=base.model if base.model and _HUB_ID.fullmatch(base.model) else None,
        library_name="peft",
        pipeline_tag="text-generation",
        license=_hub_licence(licences),
        tags=[*_TAGS, "lora"],
        eval_results=list(_eval_results(stats, arms)) or None,
    )
    involved = [each for each in stats.contrasts if {each.arm, each.baseline} & {*arms}]
    shown = {*arms, *(arm for each in involved for arm in (each.arm, each.baseline))}
    return _render(
        "model.md",
        manifests,
        applied,
        metadata=metadata.to_yaml(),
        name=name,
        base=base,
        licences=licences,
        curve=curve,
        cautions=cautions,
        loading=_loading_snippet(base),
        command=command,
        stats=replace(
            stats,
            arms={arm: found for arm, found in stats.arms.items() if arm.split("/")[0] in shown},
            contrasts=[each for each in involved if each.metric == stats.primary],
            spreads={arm: spread for arm, spread in stats.spreads.items() if arm in arms},
        ),
    )


def datasheet(
    name: str,
    manifests: Sequence[Manifest],
    funnels: Mapping[str, Funnel],
    *,
    command: str,
    published: Mapping[str, int] = {},
) -> str:
    """The README of a curated set, from the manifests and funnels of its stages, in order."""
    licences = _licences(manifests)
    last = list(funnels.values())[-1]
    metadata = DatasetCardData(
        pretty_name=name,
        license=_hub_licence(licences),
        task_categories="text-generation",
        size_categories=_size_category(last.kept),
        tags=[*_TAGS, "code"],
    )
    return _render(
        "dataset.md",
        manifests,
        metadata=metadata.to_yaml(),
        name=name,
        licences=licences,
        rows=last.kept,
        funnel=tables.funnel(funnels, published),
        tallies=TextTable(
            ["stage", "tally", "rows"],
            [
                [stage, wording.label(key), f"{count:,}"]
                for stage, funnel in funnels.items()
                for key, count in funnel.counts.items()
            ],
            labels=2,
        ),
        command=command,
    )


def _loading_snippet(base: Manifest) -> str:
    """Python that loads the adapter from the card's own folder."""
    where = json.dumps(base.model)
    if base.revision and _HUB_ID.fullmatch(base.model or ""):
        where += f", revision={json.dumps(base.revision)}"
    return (
        "import transformers\nfrom peft import PeftModel\n\n"
        f"where = dict(pretrained_model_name_or_path={where})\n"
        "tokenizer = transformers.AutoTokenizer.from_pretrained(**where)\n"
        "kind = transformers.AutoConfig.from_pretrained(**where).architectures[0]\n"
        "base = getattr(transformers, kind).from_pretrained(**where)\n"
        'model = PeftModel.from_pretrained(base, ".")  # This folder, or its id on the Hub.'
    )


def _render(
    template: str,
    manifests: Sequence[Manifest],
    applied: Mapping[str, object] = {},
    /,
    **facts: object,
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["text"] = _escape
    templates.filters["table"] = lambda table: replace(
        table, rows=[[_escape(cell) for cell in row] for row in table.rows]
    ).markdown()
    templates.globals.update(say=wording, tables=tables, TextTable=TextTable)
    params = {key: value for manifest in manifests for key, value in manifest.params.items()}
    # Hide an adapter's `train` overrides: `applied` has the merged values.
    settings = {k: v for k, v in _flatten(params) if not re.match(r"adapters\.[^.]+\.train", k)}
    settings.update(_flatten(applied))
    return templates.get_template(template).render(
        facts,
        manifests=manifests,
        # JSON keeps each value on one line, so a value can't close the Markdown code block.
        settings=[f"{key}: {json.dumps(value)}" for key, value in settings.items()],
    )


def _escape(value: object) -> str:
    """Put `value` on one line, escaping what Markdown would take for HTML, a link or an image."""
    line = " ".join(str(value).split())
    return re.sub(r"<(?=[^\d\s])", "&lt;", line).replace("](", r"]\(")


def _flatten(params: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield dotted keys with their values: `{"a": {"b": 1}}` -> `("a.b", 1)`."""
    for key, value in params.items():
        if isinstance(value, dict) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _licences(manifests: Sequence[Manifest]) -> dict[str, int]:
    """The number of rows under each licence, from the last stage that counts them."""
    counts = next((each.licences for each in reversed(manifests) if each.licences), {})
    return {licence or "unknown": rows for licence, rows in sorted(counts.items())}


def _hub_licence(licences: Mapping[str, int]) -> str:
    names = {licence.lower() for licence in licences} or {"unknown"}
    return names.pop() if len(names) == 1 and names <= {*_HUB_LICENCES, "unknown"} else "other"


def _size_category(rows: int) -> str:
    for limit, category in ((10**3, "n<1K"), (10**4, "1K<n<10K"), (10**5, "10K<n<100K")):
        if rows < limit:
            return category
    return "100K<n<1M" if rows < 10**6 else "1M<n<10M"


def _eval_results(stats: Stats, arms: Sequence[str]) -> Iterator[EvalResult]:
    """Yield each arm's primary metric for its lowest seed, whose adapter `export` writes."""
    for name in arms:
        arm = stats.spreads[name].arms[0] if name in stats.spreads else name
        if mean := stats.arms[arm].metrics.get(stats.primary):
            yield EvalResult(
                task_type="text-generation",
                dataset_type="suitesmith-pool",
                dataset_name=f"held-out pool of {wording.sample(stats.functions, stats.families)}",
                dataset_split="test",
                metric_type=stats.settings.metric,
                metric_name=f"{wording.label(stats.primary)}, arm {arm}",
                metric_value=round(mean.mean, 4),
            )
