"""Language models: prompts, generation back ends and training."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The Hub's client reads this when it is imported.
