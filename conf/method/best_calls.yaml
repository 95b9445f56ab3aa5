# @package _global_
# Rounds of training on the model's own calls, weighed by what each adds to the kills. It needs no
# tests.
prompt: calls
train:
  method: best_calls
  rounds: 2
  max_examples: 120
  accumulation: 4
  learning_rate: 5.0e-4
  sampling: {samples: 16, temperature: 1.0}
