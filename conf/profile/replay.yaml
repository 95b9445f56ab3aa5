# @package _global_
# Recorded replies and no model. Each row of the file has `id`, `function`, `source` and `reply`.
defaults:
  - override /pool: file
  - override /arms: replay

profile: replay
pool:
  frozen:
    path: ../shared/data/study_replay.jsonl
corpus:
  sources: []
stage_c:
  filters: []
models:
  base: null
stats:
  level: study
