# @package train
# Supervised training on the model's own best suites, as the harness corrected them.
method: self_sft
max_examples: 48
epochs: 2
