# HumanEvalFix: 164 functions, each with a bug that a person put in (Muennighoff et al.,
# arXiv:2308.07124). Any table with `source` and `buggy_source` serves as well.
frozen:
  kind: table
  url: https://raw.githubusercontent.com/bigcode-project/octopack/e17a8f64/evaluation/create/humaneval-x/data/python/data/humanevalpack.jsonl
  path: null
  prefix: prompt
  columns:
    id: [task_id, id]
    function: [entry_point, function]
    source: [canonical_solution, source]
    buggy_source: [buggy_solution, buggy_source]
  licence: MIT
test_size: null
dev_size: null
