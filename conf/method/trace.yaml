# @package train
# Supervised training on suites whose comments derive each value from a real execution.
method: trace
max_tokens: 1024
max_examples: 64
