# @package _global_
# Does dropping vacuous Java tests from the training data help? Nothing is executed.
defaults:
  - override /pool: corpus
  - override /arms: methods2test

profile: methods2test
corpus:
  untested: []
  sources:
    - kind: table
      hub: andstor/methods2test_small
      config: fm+fc+c+m+f+t+tc
      revision: main
      path: null # A local copy, in place of the Hub's.
      splits: {train: train, validation: validation, test: test}
      columns: {tests: target}
      family_suffix: _\d+
      language: java
      licence: MIT
      limit: null
vacuity:
  rule: card
stage_a:
  filters: []
stage_b:
  filters: []
stage_c:
  filters: []
  overlap: {embedding: null}
  validation_share: 0
exports: [filter_vacuous]

prompt: plain
prefill: ""
decoding:
  max_new_tokens: 128
  stop_at_fence: false
train:
  max_examples: null
  max_tokens: 1024
select:
  by: loss
mutants:
  catalogue: null
  cosmic_ray: false
harness:
  levels: []
measures: completions
stats:
  metric: vacuous
