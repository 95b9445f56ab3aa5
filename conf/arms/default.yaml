# @package _global_
# The study's three arms, and two controls with no model. `all` has more arms.
adapters:
  lora: {rows: data/curate_stageC/rows.jsonl}
arms:
  zero: {weights: models/base.json, prompt: zero}
  style: {weights: models/base.json, prompt: style}
  adapter: {weights: models/adapters/lora, prompt: "${prompt}"}
  blind: {weights: models/none.json, prompt: zero, add: blind}
  search: {weights: models/none.json, prompt: zero, add: search}
stats:
  contrasts: [adapter - zero, adapter - style, adapter - blind, adapter - search]
