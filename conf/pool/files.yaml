# Whole files, from the repositories that `synthesis` holds out.
filters: [licence, length, mutants, duplicate, cap]
max_lines: 400
min_mutants: 8
per_repository: 4
overlap: {ngram: null}
reserve: 3
test_size: null
dev_size: null
seed: 20260907
