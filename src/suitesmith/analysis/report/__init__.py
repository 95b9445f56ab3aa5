"""A run's report, as one self-contained HTML page."""

import base64
import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from suitesmith.analysis import listing, tables, wording
from suitesmith.analysis.curves import Curve
from suitesmith.analysis.report import charts, sections
from suitesmith.analysis.results import Results, Subject
from suitesmith.analysis.settings import Benchmark
from suitesmith.analysis.stats import Stats, score_table
from suitesmith.progress import track
from suitesmith.records.files import atomic_write
from suitesmith.records.funnel import Funnel

__all__ = ["Curve", "write_report"]


def write_report(
    results: Results,
    stats: Stats,
    path: Path,
    *,
    funnels: Mapping[str, Funnel] = {},
    published: Mapping[str, int] = {},
    curves: Mapping[str, Curve] = {},
    seconds: Mapping[str, float] = {},
    provenance: Mapping[str, str] = {},
    cautions: Sequence[str] = (),
    benchmark: Benchmark | None = None,
) -> None:
    """Write the page. Sections with nothing to show are left out.

    `published` has the number of rows that a published run kept at each stage of `funnels`.
    `seconds` has each arm's time to generate one suite. `provenance` is listed under the title.
    `cautions` are warnings about the pool, such as leaks.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        stats=stats, charts=charts, listing=listing, sections=sections, tables=tables, say=wording
    )
    script = (files(__name__) / "templates" / "report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html").generate(
        functions=_functions(results, stats, templates.get_template("function.html")),
        columns=results.arms,
        funnels={stage: funnel for stage, funnel in funnels.items() if funnel.read},
        published=published,
        curves=curves,
        seconds=seconds,
        provenance=provenance,
        cautions=cautions,
        benchmark=benchmark,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_write(path) as file:
        file.writelines(piece.encode() for piece in page)


def _functions(
    results: Results, stats: Stats, detail: jinja2.Template
) -> Iterator[tuple[Subject, list[float | None], str]]:
    """Yield each function, its primary figure in each arm, and its detail panel's HTML.

    The HTML stays compressed until its panel opens, so thousands of functions still load quickly.
    """
    columns = [arm[stats.primary] for arm in score_table(results, stats.settings).arms.values()]
    subjects = track(results.subjects, "report", total=len(results.subjects))
    for index, subject in enumerate(subjects):
        packed = base64.b64encode(zlib.compress(detail.render(subject=subject).encode())).decode()
        yield subject, [column[index] for column in columns], packed
