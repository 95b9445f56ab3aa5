"""Take the README's picture of the report, or time a report of many functions, in Chromium.

    python benchmarks/report_page.py picture [data/report/index.html] [--out docs/report.png]
    python benchmarks/report_page.py time [--functions 3000]

`time` repeats the functions of the finished run in the current folder.
"""

import argparse
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import msgspec
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from suitesmith.analysis.report import write_report
from suitesmith.analysis.results import Results
from suitesmith.analysis.stats import Stats
from suitesmith.analysis.tables import TextTable
from suitesmith.pipeline import layout
from suitesmith.pipeline.runs import finished_run


def picture(browser, args):
    page = browser.new_page(viewport={"width": 1240, "height": 800}, device_scale_factor=1.5)
    page.goto(args.page.resolve().as_uri())
    table = page.locator("#best > div.card").first.bounding_box()
    clip = {"x": 0, "y": 0, "width": 1240, "height": table["y"] + table["height"] + 12}
    page.screenshot(path=args.out, full_page=True, clip=clip)


def timed(browser, args):
    results = finished_run(Path())
    if results is None:
        raise SystemExit("there is no finished run in this folder")
    stats = msgspec.json.decode(layout.STATS.read_bytes(), type=Stats)
    subjects = [
        replace(subject, task=replace(subject.task, id=f"{index}#{subject.task.id}"))
        for index, subject in enumerate(islice(cycle(results.subjects), args.functions))
    ]
    page = browser.new_page()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "index.html")
        steps = {
            "write": lambda: write_report(Results(subjects), stats, path),
            "load": lambda: page.goto(path.as_uri()),
            "filter": lambda: page.fill("input[type=search]", f"{args.functions - 1}#"),
            "open a function": lambda: (
                page.click("#functions tbody button"),
                page.wait_for_selector("dialog section"),
            ),
        }
        seconds = [f"{duration(step):.2f} s" for step in steps.values()]
        row = [f"{args.functions:,}", str(len(results.arms)), f"{path.stat().st_size / 1e6:.1f} MB"]
    print(TextTable(["functions", "arms", "size", *steps], [row + seconds], labels=0).markdown())


def duration(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("picture")
    command.add_argument("page", type=Path, nargs="?", default=layout.REPORT / "index.html")
    command.add_argument("--out", type=Path, default=Path("docs/report.png"))
    command.set_defaults(run=picture)
    command = commands.add_parser("time")
    command.add_argument("--functions", type=int, default=3000)
    command.set_defaults(run=timed)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        args.run(playwright.chromium.launch(executable_path=shutil.which("chromium")), args)


if __name__ == "__main__":
    main()
