"""The name of the built-in that a canary calls during a trial, to prove that changed code ran."""

CANARY = "__suitesmith_canary__"
