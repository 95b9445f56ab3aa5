lib: src/suitesmith
python: env PYTHONPATH=src PATH="$DVC_ROOT/.venv/bin:$PATH" python
profile: default
workers: null
executor: local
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
  pool: conf/nothing
  corpus: conf/model_written_suites.jsonl
  selection: conf/nothing
  models: conf/nothing
  synthesis: conf/nothing
  prompts: conf/nothing
  training: conf/nothing
synthesis: {}
pool:
  frozen: null
  imports: []
  seed: 20270101
  sources:
  - kind: wheels
    pins:
    - absl-py==2.5.1
    - azure-cli-core==2.91.0
    - behave==1.3.3
    - blessed==1.52.0
    - bottle==0.13.4
    - chempy==0.10.2
    - cherrypy==18.10.0
    - coloraide==8.13.1
    - construct==2.10.70
    - dask==2026.8.0
    - djangorestframework==3.18.3
    - dpkt==1.9.8
    - eth-utils==6.0.0
    - ezdxf==1.4.5
    - fire==0.7.1
    - geopy==2.5.0
    - google-api-core==2.44.0
    - google-auth==2.62.2
    - haversine==2.9.0
    - holidays==0.108
    - inflect==7.6.0
    - keras==3.15.1
    - lark==1.3.1
    - mako==1.4.3
    - mercantile==1.2.1
    - mido==1.3.3
    - mistune==3.4.0
    - music21==10.5.1
    - nbconvert==7.17.2
    - nibabel==5.4.2
    - oletools==0.60.2
    - periodictable==2.1.0
    - pint==0.26.2
    - plotly==7.1.0
    - pydantic==2.14.3
    - pydicom==3.0.2
    - pyglet==2.1.19
    - pymodbus==3.16.1
    - pyomo==6.10.1
    - pyparsing==3.3.3
    - pytools==2026.1.1
    - rdflib==7.6.0
    - redis==8.1.0
    - robotframework==7.5
    - sacrebleu==2.6.0
    - scrapy==2.19.0
    - seaborn==0.13.2
    - skyfield==1.55
    - sphinx==9.2.0
    - sqlparse==0.6.1
    - svgpathtools==1.8.0
    - sympy==1.14.0
    - tabulate==0.10.0
    - tensorboard==2.21.0
    - textblob==0.20.1
    - textual==8.2.8
    - traitlets==5.16.1
    - transforms3d==0.4.2
    - trimesh==5.2.0
    - twisted==26.10.0
    - uncertainties==3.2.3
    - w3lib==2.5.0
    - wagtail==8.0.1
    - webob==1.8.11
    - xarray==2026.9.0
    - yapf==0.43.0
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
  per_repository: 10
  shortest_first: true
  benchmarks: []
  overlap:
    ngram: 10
    jaccard: 0.85
    embedding: null
  reserve: 225
  test_size: 100
  dev_size: 16
corpus:
  sources:
  - kind: suites
    path: conf/model_written_suites.jsonl
  untested: []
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
  - plain_arguments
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
  top_k: 200
  validation_share: 0.0
  seed: 0
exports: []
published: {}
benchmark: null
models:
  base:
    name: ibm-granite/granite-4.0-350m
    revision: main
    adapter: null
    served: false
  none: null
backend:
  kind: transformers
  dtype: auto
  from_pretrained: {}
  device: auto
  batch_size: 32
  endpoint: null
  concurrency: 4
  timeout: 600.0
  retries: 4
  fields: {}
  reuse_replies: false
prompt: zero
prefill: '```python

  from $module import $function



  def test_'
decoding:
  max_new_tokens: 256
  temperature: 0.0
  top_p: 1.0
  samples: 1
  seed: 0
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
    max_calls: 50
    right_values: 0.0
  max_examples: 200
  max_tokens: 640
  reasoning: false
  rounds: 1
  epochs: 1
  batch_size: 1
  accumulation: 4
  learning_rate: 0.001
  final_learning_rate: 1.0e-05
  warmup_steps: 2
  beta: 0.1
  checkpoints: 1
  gradient_checkpointing: false
  processes: 1
  reward: null
  trl: {}
  method: sft
select:
  by: score
  level: study
  max_calls: 50
  max_tokens: 1024
losses: {}
mutants:
  catalogue: study
  cosmic_ray: false
harness:
  levels:
  - study
  - repair
  seed: 0
  coverage: null
measures: null
stats:
  metric: grounded_score
  level: study
  steps: {}
  bootstrap: family
  resamples: 2000
  holm: true
  seed: 0
  contrasts:
  - adapter - zero
  - adapter - style
  - adapter - blind
  - adapter - search
adapters:
  lora:
    rows: data/curate_stageC/rows.jsonl
arms:
  zero:
    weights: models/base.json
    prompt: zero
  style:
    weights: models/base.json
    prompt: style
  adapter:
    weights: models/adapters/lora
    prompt: zero
  blind:
    weights: models/none.json
    prompt: zero
    add: blind
  search:
    weights: models/none.json
    prompt: zero
    add: search
