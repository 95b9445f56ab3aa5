# @package _global_
# Shown the buggy code, does a model expect the right values? Each value that execution contradicts
# is an alarm: true if the correct code gives the model's value, and otherwise false.
defaults:
  - override /pool: bugs
  - override /arms: model
  - override /method: sft

profile: alarms
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
decoding:
  max_new_tokens: 512
mutants:
  catalogue: null
  cosmic_ray: false
harness:
  levels: []
measures: alarms
stats:
  metric: bug_flagged
