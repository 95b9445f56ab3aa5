# @package _global_
# Does a suite that was written from the correct code catch a known bug?
defaults:
  - override /pool: bugs
  - override /arms: benchmark
  - override /method: sft

profile: bugs
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
decoding:
  max_new_tokens: 512
mutants:
  catalogue: null
  cosmic_ray: false
harness:
  levels: [written, repair, search]
stats:
  metric: bugs_caught
  level: repair
benchmark:
  name: HumanEvalFix
  published:
    The benchmark's own tests: {bugs_caught: 1.0}
  differences:
    - The benchmark measures repair, not testing, so no model has a published figure. Its bugs were written to fail its own tests.
    - The bugs were put in on purpose, and each suite is written from the correct code. The profile `alarms` starts from the buggy code.
