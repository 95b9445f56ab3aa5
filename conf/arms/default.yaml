# @package _global_
# The untrained model with and without calls-only decoding, and the adapter. `all` has more arms.
adapters:
  lora: {rows: data/curate_stageC/rows.jsonl}
arms:
  zero: {weights: models/base.json, prompt: zero}
  calls: {weights: models/base.json, prompt: calls}
  adapter: {weights: models/adapters/lora, prompt: "${prompt}"}
stats:
  contrasts: ["* - zero", adapter - calls]
  steps: {decoding: calls - zero, training: adapter - calls}
