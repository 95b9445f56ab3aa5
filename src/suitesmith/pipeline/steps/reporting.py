"""The `report` step: writing the HTML report and the cards."""

import os
from pathlib import Path

from suitesmith.pipeline.stage import Stage
from suitesmith.records.files import write_json


def write_report(stage: Stage, *, out: Path, timings: Path) -> None:
    # Imported here, so that no other stage waits for matplotlib.
    from suitesmith.pipeline.reporting import read_timings, write_cards, write_page
    from suitesmith.pipeline.summary import summary

    settings = stage.settings
    seconds = read_timings(settings)
    write_json(timings, {"seconds_per_suite": seconds})
    write_page(settings, seconds, out / "index.html")
    write_cards(settings, out / "cards")
    if "SUITESMITH_NO_TABLES" not in os.environ:
        print(summary(settings, seconds))
