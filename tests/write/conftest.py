import textwrap

import pytest


@pytest.fixture(scope="session")
def make_project(tmp_path_factory):
    def make(files):
        root = tmp_path_factory.mktemp("project")
        for name, text in {"pyproject.toml": "", **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            content = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip().encode()
            (root / name).write_bytes(content)
        return root

    return make
