"""Writing the reports and applying the thresholds, for both `score` and `merge`."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.progress import counted, say
from suitesmith.records.files import atomic_write, write_json
from suitesmith.records.outputs import OutputKind, check_output
from suitesmith.score import Score, stryker_report
from suitesmith.score.settings import ProjectSettings
from suitesmith.score.stryker import JSON_REPORT
from suitesmith.score.wording import MARKDOWN_REPORT, annotations, markdown, terminal_lines

_HTML_REPORT = OutputKind("HTML report", lambda p: b"<title>suitesmith score<" in p.read_bytes())


def add_report_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports and the gate")
    group.add_argument("--json", type=Path, metavar="OUT", help="write Stryker's JSON report")
    group.add_argument("--html", type=Path, metavar="OUT", help="write a page to browse")
    group.add_argument(
        "--markdown", type=Path, metavar="OUT", help="write a summary for a pull request"
    )
    group.add_argument(
        "--force", action="store_true", help="replace a file that is not an earlier report"
    )
    group.add_argument(
        "--fail-under", type=_percent, metavar="PERCENT", help="exit with 1 below this score"
    )
    group.add_argument(
        "--max-survivors", type=_count, metavar="N", help="exit with 1 if the tests miss more"
    )


def _percent(text: str) -> float:
    if not 0 <= (value := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 100")
    if 0 < value < 1:
        raise argparse.ArgumentTypeError(f"it is a percentage; did you mean {100 * value:g}?")
    return value


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def checked_outputs(args: argparse.Namespace, inputs: Iterable[Path] = ()) -> list[Path]:
    """Return the reports' paths. Raise `InputError` if one would overwrite an unrelated file."""
    kinds = (args.json, JSON_REPORT), (args.html, _HTML_REPORT), (args.markdown, MARKDOWN_REPORT)
    outputs = []
    for path, kind in kinds:
        if path:
            is_appended_to = kind is MARKDOWN_REPORT and _is_step_summary(path)
            check_output(path, kind, force=args.force or is_appended_to, inputs=inputs)
            if path.resolve() in outputs:
                raise InputError(f"{path} is named for two reports")
            outputs.append(path.resolve())
    return outputs


def _is_step_summary(path: Path) -> bool:
    """Whether `path` is `$GITHUB_STEP_SUMMARY`, which the commands of a step append to."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY", "")
    return bool(summary) and os.path.realpath(path) == os.path.realpath(summary)


def report(score: Score, args: argparse.Namespace, *, every: bool = False) -> None:
    if args.json:
        write_json(args.json, stryker_report(score))
    if args.html:
        from suitesmith.analysis.viewer import write_viewer

        write_viewer(stryker_report(score), args.html)
    if args.markdown:
        page = markdown(score).encode(errors="replace")
        if _is_step_summary(args.markdown):
            # Append, don't replace the file, since a container may have only this file mounted.
            with args.markdown.open("ab") as summary:
                summary.write(b"\n\n" + page if args.markdown.stat().st_size else page)
        else:
            with atomic_write(args.markdown) as file:
                file.write(page)
    lines = [*terminal_lines(score, every=every)]
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # Between these two markers, GitHub treats nothing in users' code as a workflow command.
        token = os.urandom(16).hex()
        lines = [f"::stop-commands::{token}", *lines, f"::{token}::"]
        if score.since:
            lines += annotations(score, os.environ.get("GITHUB_WORKSPACE", "."))
    for line in lines:
        print(printable(line))


def gate(score: Score, args: argparse.Namespace, settings: ProjectSettings) -> int:
    """Apply the thresholds and return the exit status. A shard ignores those in `settings`."""
    defaults = ProjectSettings() if score.shard else settings
    threshold = defaults.fail_under if args.fail_under is None else args.fail_under
    most = defaults.max_survivors if args.max_survivors is None else args.max_survivors
    missed = len([*score.missed()])
    accepted = any(file.accepted or file.equivalent for file in score.files)
    # A diff or shard with nothing to judge passes. A whole source without mutants is a mistake.
    excused = not score.counts and (score.since or score.shard or accepted)
    if score.partial and (threshold or most is not None):
        say("suitesmith: a partial run does not pass the gate")
    elif threshold and (score.percent or 0) < threshold and not excused:
        say(f"suitesmith: the score does not reach {threshold:g}%")
    elif most is not None and missed > most:
        say(f"suitesmith: the tests miss {counted(missed, 'mutant')}, and may miss {most}")
    else:
        return 0
    return 1
