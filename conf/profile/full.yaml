# @package _global_
# The profile `calls` with twice the training functions, three seeds and cosmic-ray's mutants.
defaults:
  - override /arms: calls
  - override /method: best_calls

profile: full
stage_c:
  validation_share: 0.0
decoding:
  max_new_tokens: 512
train:
  seeds: [0, 1, 2]
  max_examples: 240
  checkpoints: 1
harness:
  levels: [repair]
