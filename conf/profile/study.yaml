# @package _global_
# The published set-up with each of our improvements turned off, though its prompts are paraphrases.
# It needs a GPU or a Mac; there, add
#   backend.kind=mlx models.base.name=mlx-community/Qwen3.5-4B-bf16
defaults:
  - override /pool: study
  - override /arms: study

profile: study
corpus:
  untested: []
  sources:
    - kind: table
      hub: KodCode/KodCode-V1 # For non-commercial use only.
      revision: main
      path: null # A local copy, in place of the Hub's.
      columns: {id: question_id, source: solution, tests: test}
      where:
        subset: [Filter, Algorithm, Evol, Package, Docs]
      family_suffix: _[IVXLC]+
      licence: CC-BY-NC-4.0
vacuity:
  mode: "off"
stage_a:
  filters: [pure_function, has_tests, test_imports, mutants]
stage_b:
  sample: 24000
stage_c:
  filters: [contaminated, near_duplicate, tokens, top_k]
  overlap: {embedding: null}
  max_tokens: 1024
  top_k: 12000
published:
  corpus: 168849
  curate_stageA: 44527
  curate_stageB: 21085
  curate_stageC: 12000

models:
  base: {name: Qwen/Qwen3.5-4B, revision: main}
backend:
  dtype: bfloat16
prefill: ""
decoding:
  max_new_tokens: 2048
  stop_in_loop: false
train:
  lora: {layers: 16}
  sampling: {samples: 8, level: study}
  max_examples: null
  max_tokens: 1024
  epochs: 1
  accumulation: 8
  learning_rate: 1.0e-4
  final_learning_rate: 1.0e-6
  warmup_steps: 10
  checkpoints: 4
  gradient_checkpointing: true
harness:
  levels: [written, study, repair, search]
select:
  level: study
stats:
  level: study
  bootstrap: study
  holm: false
