import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, and what the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = Path(os.environ.get("SUITESMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Keep in one process the tests that share a model, a pipeline run or a file's fixtures."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if "smoke" in item.fixturenames:
                group = "smoke"
            else:
                group = "models" if item.path.parent.name == "lm" else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))
        items.sort(key=lambda item: "smoke" not in item.fixturenames)  # The longest goes first.


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["SUITESMITH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("PYTEST_ADDOPTS", None)  # Or `score` would pass it on to its own pytest.


@pytest.fixture(scope="session")
def shared_file():
    """The path of a public data sample; the test is skipped where the samples are absent."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"the public data sample {name} is not in $SUITESMITH_DATA")
        return DATA / name

    return find


@pytest.fixture(scope="session")
def shared_rows(shared_file):
    return lambda name: [json.loads(line) for line in shared_file(name).read_bytes().splitlines()]


@pytest.fixture(scope="session")
def runner():
    from suitesmith.runner import Runner

    with Runner() as runner:
        yield runner
