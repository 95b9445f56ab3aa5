# @package _global_
# The published study in miniature, for two CPU cores and no account or key: curated suites, `sft`,
# whole replies, the fill and the study's own metric, beside controls that need no model.
profile: default
pool:
  test_size: 100
  dev_size: 16
corpus:
  sources: [{kind: suites, path: conf/model_written_suites.jsonl}]
  untested: []
stage_c:
  top_k: 200
  validation_share: 0.0
models:
  base: {name: ibm-granite/granite-4.0-350m}
decoding:
  max_new_tokens: 256
train:
  max_examples: 200
  checkpoints: 1
select:
  level: study
mutants:
  cosmic_ray: false
harness:
  levels: [study, repair]
stats:
  level: study
