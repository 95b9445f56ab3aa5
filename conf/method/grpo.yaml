# @package train
# Reinforcement learning, with the mutation score as the reward.
method: grpo
max_examples: 24
accumulation: 2
learning_rate: 5.0e-4
