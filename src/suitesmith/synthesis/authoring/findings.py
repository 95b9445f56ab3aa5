"""What `write` reports about a model's file: suspected bugs, dropped tests, equivalent mutants."""

import shlex
from collections.abc import Iterator

from suitesmith.check.misses import short
from suitesmith.check.summary import failure_summary
from suitesmith.check.wording import failure_text
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.write import Written

_MOST_DROPPED, _REASON_WIDTH = 12, 240


def findings(draft: SuiteDraft, written: Written) -> Iterator[str]:
    bugs = []
    for bug in draft.bugs:
        what = failure_text(failure_summary(bug))
        bugs.append(f"{bug.test}: {what}")
        if bug.xfail:
            bugs.append(f"  {short(bug.xfail, _REASON_WIDTH)}")
    dropped = [f"{test}: {reason}" for test, reason in draft.dropped.items()]
    if (more := len(dropped) - _MOST_DROPPED) > 0:
        dropped[_MOST_DROPPED:] = [f"and {more} more"]
    by_reason: dict[str, list[str]] = {}
    for mutant in written.survivors:
        if reason := draft.equivalent.get(mutant.id):
            name = shlex.quote(f"{draft.task.path}:{mutant.id}")
            by_reason.setdefault(short(reason, _REASON_WIDTH), []).append(name)
    sections = {
        "Suspected bugs, kept as strict expected failures": bugs,
        "Dropped from the model's file": dropped,
        "The model holds that no test can kill these. If you agree": [
            f"suitesmith accept {' '.join(names)} --reason {shlex.quote(reason)}"
            for reason, names in by_reason.items()
        ],
    }
    for title, lines in sections.items():
        if lines:
            yield from (f"{title}:", *(f"  {line}" for line in lines), "")
