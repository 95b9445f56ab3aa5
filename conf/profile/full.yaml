# @package _global_
# The default run at full size: all the shipped suites, two seeds, and 300 test functions from
# packages of their own. docs/results.md has its protocol.
defaults:
  - override /pool: more_wheels
  - override /arms: full

profile: full
corpus:
  sources: [{kind: suites, path: conf/model_written_suites.jsonl}]
  untested: []
stage_c:
  top_k: null
  validation_share: 0.0
models:
  base: {name: ibm-granite/granite-4.0-350m}
decoding:
  max_new_tokens: 256
train:
  seeds: [0, 1]
  lora: {dropout: 0.0}
  max_examples: null
  learning_rate: 2.0e-4
  checkpoints: 1
select:
  level: study
mutants:
  cosmic_ray: false
harness:
  levels: [study, repair]
stats:
  level: study
