lib: src/suitesmith
python: env PYTHONPATH=src PATH="$DVC_ROOT/.venv/bin:$PATH" python
profile: default
workers: null
executor: local
ray_address: auto
sandbox:
  enabled: true
  memory_mb: 2048
inputs:
  pool: conf/nothing
  corpus: conf/nothing
  selection: conf/nothing
  models: conf/nothing
  synthesis: conf/nothing
synthesis: {}
corpus:
  sources:
  - kind: wheels
    pins:
    - algorithms==1.0.1
vacuity:
  rule: parser
  mode: drop
  weight: 0.25
stage_a:
  filters:
  - pure_function
  - has_tests
  - test_imports
  - tests_solution
  - mutants
  - duplicate
  min_mutants: 8
  max_tests: 8
  max_lines: 400
stage_b:
  filters:
  - valid
  - kills
  sample: null
  seed: 20260911
  catalogue: study
  held_out_categories:
  - arith
stage_c:
  filters:
  - contaminated
  - duplicate
  - tokens
  - top_k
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
models:
  base:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: main
  none: null
backend:
  kind: transformers
  dtype: auto
  batch_size: 32
  endpoint: null
prompt: zero
prefill: '```python

  from $module import $function



  def test_'
decoding:
  max_new_tokens: 160
  temperature: 0.0
  thinking: false
  stop_at_fence: true
  stop_in_loop: true
train:
  seeds:
  - 0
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
  max_examples: 96
  max_tokens: 640
  reasoning: false
  epochs: 1
  batch_size: 1
  accumulation: 4
  learning_rate: 0.001
  final_learning_rate: 1.0e-05
  warmup_steps: 2
  beta: 0.1
  checkpoints: 2
  gradient_checkpointing: false
  processes: 1
  method: sft
select:
  by: score
  level: repair
  max_tokens: 1024
losses: {}
mutants:
  catalogue: study
  cosmic_ray: true
harness:
  levels:
  - study
  - repair
  - search
  seed: 0
measures: null
stats:
  metric: grounded_score
  level: repair
  bootstrap: family
  resamples: 2000
  holm: true
  seed: 0
  contrasts:
  - '* - zero'
  - adapter - style
pool:
  sources:
  - kind: wheels
    pins:
    - astral==3.2
    - babel==2.19.0
    - boltons==26.2.0
    - convertdate==2.5.1
    - django==5.2.20
    - faker==40.83.0
    - fonttools==4.69.1
    - humanfriendly==10.1
    - humanize==4.17.0
    - inflection==0.6.1
    - ipython==9.19.1
    - isort==9.0.2
    - markdown==3.11.5
    - more-itertools==11.2.1
    - mpmath==1.4.1
    - netaddr==1.3.0
    - nltk==3.10.4
    - oauthlib==4.0.1
    - openpyxl==3.1.5
    - pycodestyle==2.15.0
    - pydash==8.1.0
    - pypdf==7.4.2
    - python-utils==5.0.0
    - rich==15.0.0
    - rsa==4.9.1
    - toolz==1.2.0
    - ubelt==1.4.3
    - werkzeug==3.1.9
  filters:
  - licence
  - length
  - ascii_docstring
  - plain_arguments
  - mutants
  - importable
  - contaminated
  - duplicate
  - cap
  max_lines: 30
  min_mutants: 8
  per_repository: 6
  shortest_first: true
  benchmarks: []
  overlap:
    ngram: 10
    jaccard: 0.85
    embedding: null
  reserve: 90
  test_size: 64
  dev_size: 16
  seed: 20260907
adapters:
  lora:
    rows: data/curate_stageC/rows.jsonl
arms:
  zero:
    weights: models/base.json
    prompt: zero
  few:
    weights: models/base.json
    prompt: few
  style:
    weights: models/base.json
    prompt: style
  adapter:
    weights: models/adapters/lora
    prompt: zero
  no_model:
    weights: models/none.json
    prompt: zero
