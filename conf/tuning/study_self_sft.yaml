# @package train
# The published settings for this method.
max_examples: 550
epochs: 3
