"""Write the report and the cards, and print the tables."""

import os

from suitesmith.pipeline import layout
from suitesmith.pipeline.reporting import read_timings, write_cards, write_page
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.summary import summary
from suitesmith.records.files import write_json


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.REPORT)
    seconds = read_timings(settings)
    write_json(stage.out(layout.TIMINGS), {"seconds_per_suite": seconds})
    write_page(settings, seconds, out / "index.html")
    write_cards(settings, out / "cards")
    if "SUITESMITH_NO_TABLES" not in os.environ:
        print(summary(settings, seconds))


if __name__ == "__main__":
    run(main)
