# @package train
# Supervised training on the curated suites.
method: sft
