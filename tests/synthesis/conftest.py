import pytest

from suitesmith.lm.chat import Completion


class Scripted:
    """Gives `files` in turn, and `account` whenever it is asked to compress."""

    def __init__(self, *files, account="Zero and both signs."):
        self.files = list(files)
        self.account = account
        self.asked = []
        self.prefills = []
        self.compressed = []

    def complete(self, requests, decoding):
        self.prefills += [request.prefill for request in requests if request.prefill]
        return [self._answer(request.prompt[-1].content) for request in requests]

    def _answer(self, question):
        if "one short account" in question:
            self.compressed.append(question)
            return Completion(self.account)
        self.asked.append(question)
        file = self.files.pop(0)
        if isinstance(file, Completion):
            return file
        return Completion(f"Some thought.\n\n```python\n{file}\n```")


@pytest.fixture
def scripted():
    return Scripted
