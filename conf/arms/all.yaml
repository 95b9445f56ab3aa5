# @package _global_
adapters:
  lora: {rows: data/curate_stageC/rows.jsonl}
arms:
  zero: {weights: models/base.json, prompt: zero}
  few: {weights: models/base.json, prompt: few}
  style: {weights: models/base.json, prompt: style}
  calls: {weights: models/base.json, prompt: calls}
  adapter: {weights: models/adapters/lora, prompt: "${prompt}"}
  # Empty replies: what search finds with no model's help.
  no_model: {weights: models/none.json, prompt: zero}
stats:
  contrasts: ["* - zero", adapter - style, adapter - calls]
