# What all profiles start from. params.yaml is the composition: after an edit here, run
#   python -m suitesmith.pipeline --compose
defaults:
  - install
  - _self_
  - pool: wheels
  - arms: default
  - method: sft
  - profile: default
  - optional tuning: ${profile}_${method}

profile: default

# These three change how fast a stage is and never what it writes, so no stage depends on them.
workers: null # One for each core.
executor: local # or ray
ray_address: auto

sandbox:
  enabled: true
  memory_mb: 2048
  read: []
  write: []
  ports: []
  sockets: false
  env: []

inputs:
  pool: ${local_input:${pool}}
  corpus: ${local_input:${corpus}}
  selection: ${local_input:${stage_c}}
  models: ${local_input:${models}}
  synthesis: ${local_input:${synthesis}}
  prompts: ${own_prompts:${adapters}}
  training: ${own_code:${train},${adapters}}

synthesis: {}
pool:
  frozen: null
  imports: []
  seed: 20260907
corpus:
  sources:
    - kind: wheels
      pins: [algorithms==1.0.1]
  # Functions with no tests, for the methods that need none. No package here is in the pool.
  untested:
    - kind: wheels
      pins: [
        astral==3.2, babel==2.19.0, boltons==26.2.0, celery==5.7.0, convertdate==2.5.1,
        datasets==5.2.0, django==5.2.20, faker==40.83.0, fonttools==4.69.1, fsspec==2026.9.0,
        funcy==2.1, huggingface-hub==2.4.0, humanfriendly==10.1, humanize==4.17.0,
        inflection==0.6.1, ipython==9.19.1, isort==9.0.2, kombu==5.7.0, markdown==3.11.5,
        more-itertools==11.2.1, mpmath==1.4.1, netaddr==1.3.0, networkx==3.7, nltk==3.10.4,
        oauthlib==4.0.1, openpyxl==3.1.5, pycodestyle==2.15.0, pydash==8.1.0, pygments==2.21.0,
        pypdf==7.4.2, python-utils==5.0.0, rich==15.0.0, rsa==4.9.1, setuptools==84.2.1,
        toolz==1.2.0, ubelt==1.4.3, wcwidth==0.9.4, werkzeug==3.1.9
      ]
vacuity:
  rule: parser
  mode: drop
  weight: 0.25
stage_a:
  filters:
    [pure_function, has_tests, test_imports, tests_solution, plain_arguments, mutants, duplicate]
  min_mutants: 8
  max_tests: 8
  max_lines: 400
stage_b:
  filters: [valid, kills]
  sample: null
  seed: 20260911
  catalogue: study
  held_out_categories: [arith]
stage_c:
  filters: [contaminated, duplicate, tokens, top_k]
  overlap:
    ngram: 10
    jaccard: 0.85
    embedding:
      model: sentence-transformers/all-MiniLM-L6-v2
      revision: main
      cosine: 0.9
      review: 0.8
  benchmarks: []
  max_tokens: 512
  top_k: 120
  validation_share: 0.05
  seed: 0
exports: []
published: {}
benchmark: null

models:
  base:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: main
    adapter: null
    served: false
  none: null
backend:
  kind: transformers
  dtype: auto
  from_pretrained: {}
  device: auto # or cpu, cuda or mps
  batch_size: 32
  endpoint: null
  concurrency: 4
  timeout: 600.0
  retries: 4
  fields: {}
  reuse_replies: false
# What adapters are trained and selected with, unless they name their own: a file in conf/prompts.
prompt: zero
# Begins every arm's reply. A small model never imports the function by itself, so without this an
# adapter would win by learning one line.
prefill: "```python\nfrom $module import $function\n\n\ndef test_"
decoding:
  max_new_tokens: 160
  temperature: 0.0
  top_p: 1.0
  samples: 1
  seed: 0
  thinking: false
  stop_at_fence: true
  stop_in_loop: true
train:
  seeds: [0]
  lora:
    rank: 16
    alpha: 32.0
    dropout: 0.05
    layers: 15
    targets: []
  sampling:
    samples: 4
    temperature: 0.7
    level: repair
    mutants: study
    pairs: grounded
    max_calls: 50
    right_values: 0.0
  max_examples: 96
  max_tokens: 640
  reasoning: false
  rounds: 1
  epochs: 1
  batch_size: 1
  accumulation: 4
  learning_rate: 1.0e-3
  final_learning_rate: 1.0e-5
  warmup_steps: 2
  beta: 0.1
  checkpoints: 2
  gradient_checkpointing: false
  processes: 1
  reward: null
  trl: {}
select:
  by: score
  level: repair
  max_calls: 50
  max_tokens: 1024

losses: {}
mutants:
  catalogue: study
  cosmic_ray: true
harness:
  levels: [written, study, repair, search]
  seed: 0
  coverage: null # or function, or module
measures: null
stats:
  metric: grounded_score
  level: repair # The primary one.
  steps: {}
  bootstrap: family
  resamples: 2000
  holm: true
  seed: 0
