# @package _global_
# A test file for a whole module of a large project, with failing tests discarded.
defaults:
  - override /pool: testgeneval
  - override /arms: model
  - override /method: sft

profile: testgeneval
corpus:
  sources: []
  untested: []
stage_c:
  filters: []
prompt: file
prefill: ""
decoding:
  max_new_tokens: 4096
mutants:
  catalogue: cosmic-ray
  cosmic_ray: false
harness:
  levels: []
measures: files
stats:
  metric: branch_coverage
benchmark:
  name: TestGenEval
  published:
    Repo-Smith, Qwen2.5-Coder-32B: {pass_rate: 0.3617, branch_coverage: 0.4390, file_mutation_score: 0.8866}
    o4-mini: {pass_rate: 0.2723, branch_coverage: 0.1634, file_mutation_score: 0.7682}
  differences:
    - The published figures are as reported for Repo-Smith (arXiv:2602.03181). A file with no passing test scores zero here; how they count one is not known.
    - Environments are built from each repository's own requirements, on this Python and with no Docker. A commit that does not build so is dropped and listed, and many of the benchmark's are old.
    - Tests run under pytest, also where the project has a runner of its own.
    - The prompt is ours.
