# @package _global_
# Mutation score on real functions of high complexity, with five tests and cosmic-ray's mutants.
defaults:
  - override /pool: ult
  - override /arms: benchmark
  - override /method: sft

profile: ult
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
arms:
  model: {max_tests: 5}
  no_model: {max_tests: 5}
decoding:
  max_new_tokens: 1024
mutants:
  catalogue: cosmic-ray
  cosmic_ray: false
harness:
  levels: [written, search]
stats:
  metric: whole_suite_score
  level: written
benchmark:
  name: ULT
  published:
    Ockhamareto 4B: {whole_suite_score: 0.499}
    Ockhamareto 27B: {whole_suite_score: 0.610}
  differences:
    - The published scores (arXiv:2608.24473) are on 2,126 tasks of the full set that have at most 500 mutants. This is ULT-Lite, with every mutant.
    - As there, a suite with a failing test scores zero. The benchmark's own harness leaves such a function out instead.
    - Search runs the function thousands of times, and takes its expected values from it. The published models write from the source alone.
    - Search gets five calls, and a model five test functions, which may make more.
    - Code and tests get those of the benchmark's imports that they use, not all of them.
