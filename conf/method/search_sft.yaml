# @package train
# Supervised training on suites that search writes for the curated functions.
method: search_sft
max_examples: null
accumulation: 2
