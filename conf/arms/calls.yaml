# @package _global_
# The untrained model with and without calls-only decoding, the adapter, and their free controls.
adapters:
  lora: {rows: data/curate_stageC/rows.jsonl}
arms:
  zero: {weights: models/base.json, prompt: zero}
  calls: {weights: models/base.json, prompt: calls}
  padded: {weights: models/base.json, prompt: calls, add: blind}
  adapter: {weights: models/adapters/lora, prompt: "${prompt}"}
  blind: {weights: models/none.json, prompt: zero, add: blind}
stats:
  contrasts: [calls - zero, calls - blind, adapter - calls, adapter - padded]
  steps: {decoding: calls - zero, training: adapter - calls}
