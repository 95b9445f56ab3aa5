"""Writing a mutation-testing report as a page that uses Stryker's viewer (Apache-2.0)."""

import base64
import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

from suitesmith.cache import cache_dir
from suitesmith.errors import SetupError
from suitesmith.progress import say
from suitesmith.records.files import atomic_write

PACKAGE = "mutation-testing-elements@3.9.0"
SCRIPT = "dist/mutation-test-elements.js"
INTEGRITY = "sha384-/dXYuoYRvO6rJ0FNtdKR+Hmq5iGrkkSDpc/TGgbSoReog26ZqhLhpSt4l+0Wwew2"

_NPM_SECONDS = 60
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>suitesmith score</title>
<link rel="icon" href="data:,">
<!-- Shown by {package}, from the Stryker team, under the Apache License 2.0. -->
<script {source}></script>
<mutation-test-report-app title-postfix="suitesmith">
  The viewer has not loaded. It needs JavaScript and, in a page written without npm, the network.
</mutation-test-report-app>
<script type="application/json" id="report">{report}</script>
<script>
  const app = document.querySelector("mutation-test-report-app");
  const paint = () => (document.body.style.backgroundColor = app.themeBackgroundColor);
  app.addEventListener("theme-changed", paint);
  app.report = JSON.parse(document.getElementById("report").textContent);
</script>
</html>
"""


def write_viewer(report: Mapping[str, object], path: Path) -> None:
    """Write a page that shows `report`, which follows the mutation-testing report schema.

    If npm can fetch the viewer's script, it is embedded, so that the page opens offline. Otherwise
    the browser downloads the same pinned file and checks the same hash.
    """
    try:
        source = f'src="data:text/javascript;base64,{base64.b64encode(viewer_script()).decode()}"'
    except SetupError as error:
        say(f"{error}, so {path} will load the viewer from unpkg.com when it is opened")
        url = f"https://unpkg.com/{PACKAGE}/{SCRIPT}"
        source = f'src="{url}" integrity="{INTEGRITY}" crossorigin="anonymous"'
    # Escape `<`, so that source code can't close the <script> element.
    text = json.dumps(report).replace("<", r"\u003c")
    with atomic_write(path) as file:
        file.write(_PAGE.format(package=PACKAGE, source=source, report=text).encode())


def viewer_script() -> bytes:
    """Get the pinned viewer from the cache, or else with npm, which knows the user's registry."""
    cached = cache_dir("viewer") / f"{PACKAGE}.js"
    if cached.exists() and _is_pinned(script := cached.read_bytes()):
        return script
    script = _fetch()
    if not _is_pinned(script):
        raise SetupError(f"the {PACKAGE} that npm fetched does not have the pinned hash")
    with atomic_write(cached) as file:
        file.write(script)
    return script


def _fetch() -> bytes:
    npm = shutil.which("npm")
    if npm is None:
        raise SetupError("npm is not installed")
    with tempfile.TemporaryDirectory() as folder:
        command = [npm, "pack", PACKAGE, "--ignore-scripts", "--no-update-notifier"]
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=_NPM_SECONDS
            )
            with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
                member = archive.extractfile(f"package/{SCRIPT}")
                return member.read() if member else b""
        except (subprocess.SubprocessError, tarfile.TarError, StopIteration, KeyError, OSError):
            raise SetupError(f"`npm pack {PACKAGE}` failed") from None


def _is_pinned(script: bytes) -> bool:
    return "sha384-" + base64.b64encode(hashlib.sha384(script).digest()).decode() == INTEGRITY
