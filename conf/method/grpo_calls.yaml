# @package _global_
# Reinforcement learning on single calls, each rewarded with its own part of the mutation score.
prompt: calls
train:
  method: grpo
  max_examples: 120
  accumulation: 2
  learning_rate: 5.0e-4
  sampling: {samples: 16, temperature: 1.0}
