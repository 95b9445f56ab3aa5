# @package _global_
models:
  published:
    name: ${models.base.name}
    revision: ${models.base.revision}
    adapter: jorcagra/qwen3.5-4b-testgen-lora-ext12k
adapters:
  top4k: {rows: data/curate_stageC/rows.jsonl, train: {max_examples: 4000}}
  top12k: {rows: data/curate_stageC/rows.jsonl}
arms:
  zero: {weights: models/base.json, prompt: zero}
  few: {weights: models/base.json, prompt: few}
  style: {weights: models/base.json, prompt: style}
  top4k: {weights: models/adapters/top4k, prompt: zero}
  top12k: {weights: models/adapters/top12k, prompt: zero}
  top12k_style: {weights: models/adapters/top12k, prompt: style}
  # Runs under `zero`, our paraphrase of the prompt that it was trained on: see docs/models.md.
  published: {weights: models/published.json, prompt: zero}
  no_model: {weights: models/none.json, prompt: zero}
stats:
  contrasts: ["* - zero", top12k - style, top12k_style - style]
