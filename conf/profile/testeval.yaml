# @package _global_
# Line and branch coverage of whole programs, at 20 tests and at five.
defaults:
  - override /pool: testeval
  - override /arms: testeval
  - override /method: sft

profile: testeval
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
decoding:
  max_new_tokens: 1536
mutants:
  catalogue: null
  cosmic_ray: false
harness:
  levels: [repair, search]
  coverage: module
stats:
  metric: branch_coverage
  level: repair
benchmark:
  name: TestEval
  published:
    GPT-4o-mini, 20 tests: {line_coverage: 0.9876, branch_coverage: 0.9758}
    GPT-4o, 5 tests: {line_coverage: 0.9433, branch_coverage: 0.9031}
  differences:
    - Search runs the program thousands of times to choose its calls. The published models could not run it.
    - A model writes its tests in one reply here, and there one at a time, seeing the earlier ones.
    - The published figure for five tests averages random fives of the 20. Here they are a model's first five, or search's best.
    - Search's test is one call of the method. A model's test is one function, which may make more calls.
    - A test with a wrong expected value counts in both. One whose call raises counts only here, where it expects the exception.
    - Search does not know a problem's constraints, so its inputs may break them.
