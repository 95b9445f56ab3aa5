# @package train
# The published settings for this method.
max_examples: 550
learning_rate: 5.0e-6
lora: {rank: 8, alpha: 16.0}
