"""Record the replies that `suitesmith demo` and the `replay` profile start from.

python benchmarks/record_demo.py
"""

from pathlib import Path

from suitesmith.analysis.demo.examples import PATH, Recording
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.weights import pin
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import write_rows
from suitesmith.records.task import Task

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = Path(__file__).parents[1] / "conf" / "prompts"
ARMS = ("zero", "style")
PREFILL = "```python\nfrom $module import $function\n\n\ndef test_"

FUNCTIONS = {
    "parking_fee": '''\
def parking_fee(minutes: int) -> int:
    """Dollars due: 30 minutes are free, then 2 an hour or part of one, up to 12."""
    if minutes <= 30:
        return 0
    hours = (minutes + 59) // 60
    return min(2 * hours, 12)
''',
    "initials": '''\
def initials(name: str) -> str:
    """The capitalised first letters of the first and last word of a name."""
    words = name.split()
    if len(words) > 2:
        words = [words[0], words[-1]]
    return "".join(word[0].upper() for word in words)
''',
    "longest_streak": '''\
def longest_streak(scores: list[int], goal: int) -> int:
    """The most scores in a row that reach the goal."""
    best = run = 0
    for score in scores:
        run = run + 1 if score >= goal else 0
        best = max(best, run)
    return best
''',
}


def main():
    weights = pin(MODEL)
    model = load_model(weights, Backend())
    tasks = [
        Task(id=f"example::{name}", function=name, source=source, licence="MIT")
        for name, source in FUNCTIONS.items()
    ]
    replies = {task.id: {} for task in tasks}
    for arm in ARMS:
        prompt = load_prompt(PROMPTS / f"{arm}.toml", prefill=PREFILL)
        for reply in generate(tasks, model, prompt, Decoding(max_new_tokens=160)).replies:
            replies[reply.id][arm] = reply
    write_json(PATH, Recording(MODEL, weights.revision, tasks, replies))
    rows = (
        {"id": t.id, "function": t.function, "source": t.source, "licence": t.licence}
        | {"reply": (zero := replies[t.id]["zero"]).reply, "completion_tokens": zero.tokens}
        for t in tasks
    )
    write_rows(PROMPTS.parent / "examples.jsonl", rows)


if __name__ == "__main__":
    main()
