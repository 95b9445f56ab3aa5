# @package _global_
# An adapter for each mode of the vacuous filter.
adapters:
  drop: {rows: data/corpus/rows.jsonl, vacuity: drop}
  downweight: {rows: data/corpus/rows.jsonl, vacuity: downweight}
  unfiltered: {rows: data/corpus/rows.jsonl, vacuity: "off"}
arms:
  base: {weights: models/base.json, prompt: plain}
  unfiltered: {weights: models/adapters/unfiltered, prompt: plain}
  drop: {weights: models/adapters/drop, prompt: plain}
  downweight: {weights: models/adapters/downweight, prompt: plain}
losses: ${arms}
stats:
  contrasts: ["* - unfiltered"]
