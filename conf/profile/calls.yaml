# @package _global_
# Does training a 135M model on its own best calls beat padding its calls with blind ones?
defaults:
  - override /arms: calls
  - override /method: best_calls

profile: calls
decoding:
  max_new_tokens: 256
mutants:
  cosmic_ray: false
harness:
  levels: [repair]
