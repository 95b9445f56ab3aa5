# TestEval's 210 programs (Wang et al., arXiv:2406.04531). A `path` takes the place of the address.
frozen:
  kind: table
  url: https://raw.githubusercontent.com/LLM4SoftwareTesting/TestEval/6f67dee7/data/leetcode-py.jsonl
  path: null
  columns: {id: [task_num, id], function: [func_name, function], source: [python_solution, source]}
  licence: MIT
test_size: null
dev_size: null
