# @package _global_
# Two CPU cores, and no account or key. To fit half an hour, it leaves out search and cosmic-ray.
defaults:
  - override /method: best_calls

profile: default
decoding:
  max_new_tokens: 256
mutants:
  cosmic_ray: false
harness:
  levels: [written, repair]
