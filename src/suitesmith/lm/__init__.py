"""Language models: prompts, generation back ends and training."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The Hub's client reads this when it is imported.
# By default torch's idle OpenMP threads busy-wait for milliseconds, which makes a stage many times
# slower when anything else is running.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
