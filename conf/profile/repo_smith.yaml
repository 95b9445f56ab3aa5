# @package _global_
# A teacher writes and debugs test files for whole modules, and a student learns from them. The
# models and sizes suit a CPU; for real work, point the teacher at a large model on a server.
defaults:
  - override /pool: files
  - override /arms: repo_smith

profile: repo_smith
inputs:
  pool: data/synthesis
  corpus: data/synthesis
synthesis:
  repos:
    teacher: teacher
    backend: null
    repositories:
      - {kind: sdist, pin: funcy==2.0}
      - {kind: sdist, pin: humanize==4.9.0}
      - {kind: sdist, pin: isodate==0.7.2}
      - {kind: sdist, pin: itsdangerous==2.2.0}
      - {kind: sdist, pin: mdurl==0.1.2}
      - {kind: sdist, pin: pyotp==2.9.0}
      - {kind: sdist, pin: rsa==4.9}
      - {kind: sdist, pin: sqlparse==0.5.1}
      - {kind: sdist, pin: validators==0.28.3}
    held_out:
      - {kind: sdist, pin: algorithms==0.1.4}
      - {kind: sdist, pin: ecdsa==0.19.0}
      - {kind: sdist, pin: hpack==4.0.0}
      - {kind: sdist, pin: idna==3.10}
      - {kind: sdist, pin: markdown-it-py==3.0.0}
      - {kind: sdist, pin: natsort==8.4.0}
      - {kind: sdist, pin: oauthlib==3.2.2}
      - {kind: sdist, pin: pyasn1==0.6.1}
      - {kind: sdist, pin: python-dateutil==2.9.0.post0}
      - {kind: sdist, pin: python-slugify==8.0.4}
      - {kind: sdist, pin: tinycss2==1.3.0}
      - {kind: sdist, pin: toolz==0.12.1}
      - {kind: sdist, pin: w3lib==2.1.2}
    files_per_repository: 2
    max_lines: 120
    min_mutants: 30
    perfect_only: false
    unseen: default
    trim: true
    loop:
      rounds: 3
      repairs: {error: true, assertion: true, coverage: true, mutation: true}
      mend: true # The published loop is `mend: false` with `whole_file: true`.
      whole_file: false
      reasoning: true
      catalogue: cosmic-ray
      max_mutants: 100
      prefill: "```python\nimport pytest\n\nfrom $module import *\n\n\ndef test_$function"
      decoding:
        max_new_tokens: 400
        temperature: 0.0
        top_p: 1.0
        seed: 0
        thinking: false
        stop_at_fence: true
        stop_in_loop: true
pool:
  reserve: 9
corpus:
  sources: []
  untested: []
stage_a:
  filters: [parses, length, has_cases, imports_module, duplicate]
stage_b:
  filters: []
stage_c:
  filters: [held_out_family, contaminated, tokens, top_k]
  overlap: {ngram: null, embedding: null}
  max_tokens: 4096
  top_k: null

models:
  base: {name: ibm-granite/granite-4.0-350m}
  teacher: {name: HuggingFaceTB/SmolLM3-3B, revision: main, served: false}
prompt: file
prefill: ""
decoding:
  max_new_tokens: 1024
train:
  epochs: 2
  max_examples: null
  max_tokens: 4096
  reasoning: false # The paper trains on it, but a student this small then loops in its prose.
  accumulation: 1
  learning_rate: 0.0003
  checkpoints: 1
mutants:
  catalogue: cosmic-ray
  cosmic_ray: false
harness:
  levels: [study, repair]
measures: files
stats:
  metric: branch_coverage
