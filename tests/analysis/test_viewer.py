import shutil

import pytest
from playwright.sync_api import expect

from suitesmith.analysis import viewer
from suitesmith.cache import cache_dir
from suitesmith.errors import SetupError

SOURCE = 'def big(x):\n    return x > 9  # </script><script>document.title = "ran"</script>\n'
MUTANT = {
    "id": "1",
    "mutatorName": "compare",
    "replacement": "x >= 9",
    "status": "Survived",
    "location": {"start": {"line": 2, "column": 12}, "end": {"line": 2, "column": 17}},
}
REPORT = {
    "schemaVersion": "2",
    "thresholds": {"high": 80, "low": 60},
    "files": {"big.py": {"language": "python", "source": SOURCE, "mutants": [MUTANT]}},
}

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")


def check_shows_the_mutant(page, path):
    page.goto(path.as_uri())
    page.get_by_role("link", name="big.py").click()
    expect(page.locator("mte-file code")).to_contain_text(SOURCE.splitlines()[1])
    expect(page.locator("mte-file .mutant-dot")).to_have_count(1)
    assert page.title() != "ran"


def test_the_page_shows_mutants_in_their_source_offline(page, tmp_path):
    viewer.write_viewer(REPORT, tmp_path / "score.html")

    check_shows_the_mutant(page, tmp_path / "score.html")


def test_without_npm_the_browser_fetches_the_pinned_file(page, tmp_path, monkeypatch, capsys):
    script, headers = viewer.viewer_script(), {"Access-Control-Allow-Origin": "*"}
    page.route(
        f"**/{viewer.PACKAGE}/{viewer.SCRIPT}",
        lambda route: route.fulfill(body=script, headers=headers, content_type="text/javascript"),
    )
    monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))

    viewer.write_viewer(REPORT, tmp_path / "score.html")

    assert "npm is not installed" in capsys.readouterr().err
    check_shows_the_mutant(page, tmp_path / "score.html")
    assert page.locator("script[src]").get_attribute("integrity") == viewer.INTEGRITY


def test_a_file_with_another_hash_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path))
    (cache_dir("viewer") / f"{viewer.PACKAGE}.js").write_text("damaged")
    monkeypatch.setattr(viewer, "INTEGRITY", "sha384-other")

    with pytest.raises(SetupError, match="pinned hash"):
        viewer.viewer_script()
