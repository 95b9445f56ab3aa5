# @package train
# Preference training on pairs of the model's own suites.
method: dpo
max_examples: 48
learning_rate: 2.0e-4
final_learning_rate: 1.0e-6
