import pytest

from suitesmith.cache import Cache
from suitesmith.errors import SetupError


@pytest.mark.parametrize("in_the_way", ["cache", "cache/numbers.sqlite"])
def test_a_cache_that_cannot_be_used_is_named(tmp_path, monkeypatch, in_the_way):
    (tmp_path / in_the_way).parent.mkdir(exist_ok=True)
    (tmp_path / in_the_way).write_text("Neither a folder nor a database.")
    monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path / "cache"))
    with pytest.raises(SetupError, match=f"{in_the_way}: .* set SUITESMITH_CACHE"):
        Cache("numbers", int)
