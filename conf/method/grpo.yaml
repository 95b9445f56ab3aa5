# @package train
# Reinforcement learning, with the mutation score as the reward.
method: grpo
max_examples: 32
accumulation: 1
learning_rate: 3.0e-4
