"""What every script in stages/ shares: checked settings, atomic outputs and a manifest."""

import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import astuple, replace

from suitesmith.errors import SuitesmithError
from suitesmith.pipeline import layout, provenance
from suitesmith.pipeline.graph import declared, look_up
from suitesmith.pipeline.params import Params, read_params, validate
from suitesmith.pipeline.settings import Settings
from suitesmith.pipeline.template import require_current
from suitesmith.progress import say
from suitesmith.records.files import write_json
from suitesmith.records.funnel import Funnel
from suitesmith.records.jsonl import read_rows
from suitesmith.records.manifest import Manifest
from suitesmith.records.task import Task
from suitesmith.runner import Each, run_each


class Stage:
    def __init__(self, script: str, key: str, params: Params) -> None:
        self.settings = validate(params)
        self.key = key
        """In a `foreach` stage, the name of the arm, adapter or other entry being run."""
        self.name = f"{script}@{key}" if key else script
        self._inputs, self._outputs, keys = declared(script, key, params)
        self._partials: dict[Path, Path] = {}
        self._began = time.monotonic()
        inputs = provenance.digests(self._inputs, Path(self.settings.lib))
        untracked = provenance.untracked(_local_inputs(self.settings))
        self._manifest = Manifest(
            stage=self.name,
            commit=provenance.commit(),
            dirty=bool(untracked) or provenance.is_dirty(map(Path, inputs)),
            untracked=untracked,
            profile=self.settings.profile,
            params={dotted: look_up(params, dotted) for dotted in keys},
            settings=params,
            inputs=inputs,
            versions=provenance.versions(),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
        )

    @property
    def each(self) -> Each:
        """The executor that runs jobs in the sandbox, on this machine or on a cluster."""
        settings = self.settings
        if settings.executor == "ray":
            from suitesmith.runner.cluster import run_on_cluster

            return partial(run_on_cluster, address=settings.ray_address, sandbox=settings.sandbox)
        return partial(run_each, workers=settings.workers, sandbox=settings.sandbox)

    def out(self, path: Path) -> Path:
        """A temporary path for the output `path`. It is renamed to `path` if the stage succeeds."""
        assert path in self._outputs, f"dvc.yaml does not list {path} for {self.name}"
        if path not in self._partials:
            self._partials[path] = path.with_name(f".{path.name}.partial")
            _remove(self._partials[path])  # A killed run may have left it.
        return self._partials[path]

    def record(self, **facts: Any) -> None:
        """Set fields of the manifest."""
        self._manifest = replace(self._manifest, **facts)

    def record_funnel(self, funnel: Funnel, rows: Path) -> None:
        """Write the stage's row counts, and record the licences in the file `rows`."""
        write_json(self.out(layout.FUNNELS / f"{self.name}.json"), funnel)
        licences = Counter(row.licence for row in read_rows(rows, Task))
        self.record(licences=dict(sorted(licences.items())))

    def _publish(self) -> None:
        for path, partial_path in self._partials.items():
            if not partial_path.exists():
                partial_path.mkdir(parents=True)
            _remove(path)
            partial_path.rename(path)
        self.record(
            outputs={str(path): provenance.digest(path) for path in self._partials},
            seconds=round(time.monotonic() - self._began, 3),
        )
        write_json(layout.manifest(self.name), self._manifest)

    def _discard(self) -> None:
        for partial_path in self._partials.values():
            _remove(partial_path)


def run(main: Callable[[Stage], None]) -> None:
    """Run `main` as the stage named after the script, whose argument is the `foreach` key."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    script = Path(sys.argv[0]).stem
    key = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        require_current(Path())
        stage = Stage(script, key, read_params())
        try:
            main(stage)
            stage._publish()
        finally:
            stage._discard()
    except SuitesmithError as error:
        say(f"{script}: {error}")
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)


def _local_inputs(settings: Settings) -> list[Path]:
    """The input files that the settings name and that no stage produces."""
    named = [
        *astuple(settings.inputs),
        *(adapter.rows for adapter in settings.adapters.values()),
        *(arm.weights for arm in (*settings.arms.values(), *settings.losses.values())),
    ]
    made = [layout.SYNTHESIS, layout.MODELS, *map(layout.rows, layout.CURATION), Path(settings.lib)]
    paths = map(Path, dict.fromkeys(named))
    return [path for path in paths if not any(map(path.is_relative_to, made))]


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
