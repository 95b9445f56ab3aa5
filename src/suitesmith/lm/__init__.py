"""Language models: prompts, generation back ends and training."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The Hub's client reads this when it is imported.
# Idle threads of torch spin for milliseconds by default. Beside any other work, that made a stage
# many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
