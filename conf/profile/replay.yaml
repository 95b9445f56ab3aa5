# @package _global_
# Recorded replies and no model. Each row of the file has `id`, `function`, `source` and `reply`.
defaults:
  - override /pool: file
  - override /arms: replay

profile: replay
pool:
  frozen:
    path: conf/examples.jsonl # Three functions of ours, with a small model's real replies.
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
models:
  base: null
harness:
  levels: [written, study, repair, search]
stats:
  level: study
