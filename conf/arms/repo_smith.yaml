# @package _global_
adapters:
  student: {rows: data/curate_stageC/rows.jsonl}
arms:
  base: {weights: models/base.json, prompt: file}
  student: {weights: models/adapters/student, prompt: file}
stats:
  contrasts: ["* - base"]
