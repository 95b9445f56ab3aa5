"""The name of a built-in that trials have. Code that calls it proves that a change has run."""

CANARY = "__suitesmith_canary__"
