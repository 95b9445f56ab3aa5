# Each stage lists the data and settings that it uses, and no others. Its code is its script and
# data/code/<stage>.json, where `hash_code` lists the library's files that the script imports.
# docs/pipeline.md describes the stages.
stages:
  hash_code:
    cmd: ${python} stages/hash_code.py
    deps:
      - stages
      # Not the folder itself: `dvc exp show` fails where a dependency is named as a setting is.
      - ${lib}/__init__.py
      - ${lib}/__main__.py
      - ${lib}/analysis
      - ${lib}/api.py
      - ${lib}/cache.py
      - ${lib}/check
      - ${lib}/cli
      - ${lib}/corpus
      - ${lib}/dependencies.py
      - ${lib}/errors.py
      - ${lib}/git.py
      - ${lib}/grade
      - ${lib}/guest
      - ${lib}/lm
      - ${lib}/mutants
      - ${lib}/pipeline
      - ${lib}/progress.py
      - ${lib}/records
      - ${lib}/runner
      - ${lib}/sandbox
      - ${lib}/score
      - ${lib}/search
      - ${lib}/suites
      - ${lib}/synthesis
      - ${lib}/write
    outs:
      - data/code
      - data/hash_code.manifest.json

  pin_model:
    foreach: ${models}
    do:
      cmd: ${python} stages/pin_model.py ${key}
      deps:
        - stages/pin_model.py
        - data/code/pin_model.json
        - ${inputs.models}
      params:
        - models.${key}
      outs:
        - models/${key}.json
        - data/manifests/pin_model@${key}.json

  synthesize:
    foreach: ${synthesis}
    do:
      cmd: ${python} stages/synthesize.py ${key}
      deps:
        - stages/synthesize.py
        - data/code/synthesize.json
        - ${inputs.synthesis}
        - models/${item.teacher}.json
      params:
        - synthesis.${key}
        - backend
        - sandbox
      outs:
        - data/synthesis/${key}
        - data/manifests/synthesize@${key}.json
      metrics:
        - metrics/synthesis/${key}.json: {cache: false}

  harvest:
    cmd: ${python} stages/harvest.py
    deps:
      - stages/harvest.py
      - data/code/harvest.json
      - ${inputs.pool}
    params: [pool, stage_c.overlap, sandbox]
    outs:
      - data/pool
      - data/manifests/harvest.json
    metrics:
      - metrics/funnel/harvest.json: {cache: false}

  corpus:
    cmd: ${python} stages/corpus.py
    deps:
      - stages/corpus.py
      - data/code/corpus.json
      - ${inputs.corpus}
    params: [corpus]
    outs:
      - data/corpus
      - data/manifests/corpus.json
    metrics:
      - metrics/funnel/corpus.json: {cache: false}

  filter_vacuous:
    cmd: ${python} stages/filter_vacuous.py
    deps:
      - stages/filter_vacuous.py
      - data/code/filter_vacuous.json
      - data/corpus/rows.jsonl
    params: [vacuity]
    outs:
      - data/filter_vacuous
      - data/manifests/filter_vacuous.json
    metrics:
      - metrics/funnel/filter_vacuous.json: {cache: false}

  curate_stageA:
    cmd: ${python} stages/curate_stageA.py
    deps:
      - stages/curate_stageA.py
      - data/code/curate_stageA.json
      - data/filter_vacuous/rows.jsonl
    params: [stage_a]
    outs:
      - data/curate_stageA
      - data/manifests/curate_stageA.json
    metrics:
      - metrics/funnel/curate_stageA.json: {cache: false}

  curate_stageB:
    cmd: ${python} stages/curate_stageB.py
    deps:
      - stages/curate_stageB.py
      - data/code/curate_stageB.json
      - data/curate_stageA/rows.jsonl
    params: [stage_b, sandbox]
    outs:
      - data/curate_stageB
      - data/manifests/curate_stageB.json
    metrics:
      - metrics/funnel/curate_stageB.json: {cache: false}

  curate_stageC:
    cmd: ${python} stages/curate_stageC.py
    deps:
      - stages/curate_stageC.py
      - data/code/curate_stageC.json
      - conf/prompts/${prompt}.toml
      - data/curate_stageB/rows.jsonl
      - data/pool/dev.jsonl
      - data/pool/test.jsonl
      - models/base.json
      - ${inputs.selection}
    params: [stage_c, prompt, prefill, train.reasoning, decoding.thinking]
    outs:
      - data/curate_stageC
      - data/manifests/curate_stageC.json
    metrics:
      - metrics/funnel/curate_stageC.json: {cache: false}

  export:
    foreach: ${exports}
    do:
      cmd: ${python} stages/export.py ${item}
      deps:
        - stages/export.py
        - data/code/export.json
        - data/${item}/rows.jsonl
      outs:
        - data/export/${item}
        - data/manifests/export@${item}.json

  check_leaks:
    foreach: ${adapters}
    do:
      cmd: ${python} stages/check_leaks.py ${key}
      deps:
        - stages/check_leaks.py
        - data/code/check_leaks.json
        - data/pool
        - ${item.rows}
      params:
        - adapters.${key}.rows
        - corpus.sources
        - pool
        - select.by
        - stage_c.overlap
      outs:
        - data/manifests/check_leaks@${key}.json
      metrics:
        - metrics/leaks/${key}.json: {cache: false}

  prepare:
    foreach: ${adapters}
    do:
      cmd: ${python} stages/prepare.py ${key}
      deps:
        - stages/prepare.py
        - data/code/prepare.json
        - metrics/leaks/${key}.json
        - ${inputs.training}
        - conf/prompts/${prompt}.toml
        - ${inputs.prompts}
        - models/base.json
        - ${item.rows}
      params:
        - adapters.${key}
        - train.method
        - train.reward
        - train.max_examples
        - train.max_tokens
        - train.reasoning
        - train.sampling
        - vacuity
        - prompt
        - prefill
        - backend
        - decoding
        - sandbox
      outs:
        - data/targets/${key}
        - data/manifests/prepare@${key}.json
      metrics:
        - metrics/funnel/prepare@${key}.json: {cache: false}

  train_lora:
    foreach: ${adapters}
    do:
      cmd: ${python} stages/train_lora.py ${key}
      deps:
        - stages/train_lora.py
        - data/code/train_lora.json
        - conf/prompts/${prompt}.toml
        - ${inputs.prompts}
        - data/targets/${key}
        - models/base.json
      params:
        - adapters.${key}
        - train
        - prompt
        - prefill
        - backend.kind
        - backend.dtype
        - backend.from_pretrained
        - backend.device
        - backend.batch_size
        - decoding.thinking
      outs:
        - models/checkpoints/${key}
        - data/manifests/train_lora@${key}.json
      plots:
        - metrics/plots/loss/${key}: {cache: false, x: step, y: loss, title: Training loss}

  select_checkpoint:
    foreach: ${adapters}
    do:
      cmd: ${python} stages/select_checkpoint.py ${key}
      deps:
        - stages/select_checkpoint.py
        - data/code/select_checkpoint.json
        - conf/prompts/${prompt}.toml
        - ${inputs.prompts}
        - data/pool/dev.jsonl
        - models/base.json
        - models/checkpoints/${key}
        - ${item.rows}
      params:
        - adapters.${key}
        - select
        - prompt
        - prefill
        - backend
        - decoding
        - sandbox
      outs:
        - models/adapters/${key}
        - data/manifests/select_checkpoint@${key}.json
      metrics:
        - metrics/selection/${key}.json: {cache: false}
      plots:
        - metrics/plots/dev/${key}:
            cache: false
            x: step
            y: value
            title: Dev score or validation loss by checkpoint (step 0 is the base model)

  mutate:
    cmd: ${python} stages/mutate.py
    deps:
      - stages/mutate.py
      - data/code/mutate.json
      - data/pool/test.jsonl
    params: [mutants]
    outs:
      - data/mutants
      - data/manifests/mutate.json

  generate:
    foreach: ${arms}
    do:
      cmd: ${python} stages/generate.py ${key}
      deps:
        - stages/generate.py
        - data/code/generate.json
        - conf/prompts/${item.prompt}.toml
        - data/pool/test.jsonl
        - ${item.weights}
      params:
        - arms.${key}
        - measures
        - prefill
        - backend
        - decoding
      outs:
        - data/replies/${key}
        - data/manifests/generate@${key}.json

  measure_loss:
    foreach: ${losses}
    do:
      cmd: ${python} stages/measure_loss.py ${key}
      deps:
        - stages/measure_loss.py
        - data/code/measure_loss.json
        - conf/prompts/${item.prompt}.toml
        - data/corpus/rows.jsonl
        - ${item.weights}
      params:
        - losses.${key}
        - prefill
        - backend
        - select.max_tokens
      outs:
        - data/results/${key}.loss.json
        - data/manifests/measure_loss@${key}.json

  oracle_fill:
    foreach: ${arms}
    do:
      cmd: ${python} stages/oracle_fill.py ${key}
      deps:
        - stages/oracle_fill.py
        - data/code/oracle_fill.json
        - data/pool/test.jsonl
        - data/replies/${key}
      params:
        - arms.${key}
        - harness
        - pool
        - sandbox
      outs:
        - data/suites/${key}
        - data/manifests/oracle_fill@${key}.json

  score:
    foreach: ${arms}
    do:
      cmd: ${python} stages/score.py ${key}
      deps:
        - stages/score.py
        - data/code/score.json
        - data/mutants
        - data/pool/test.jsonl
        - data/replies/${key}
        - data/suites/${key}
      params: [measures, harness.coverage, vacuity.rule, sandbox]
      outs:
        - data/results/${key}
        - data/manifests/score@${key}.json

  stats:
    cmd: ${python} stages/stats.py
    deps:
      - stages/stats.py
      - data/code/stats.json
      - data/mutants
      - data/pool/test.jsonl
      - data/replies
      - data/results
    params: [stats, arms, losses]
    outs:
      - data/manifests/stats.json
      - metrics/scores.json: {cache: false}
      - metrics/stats.json: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - metrics/plots/arms.json:
          cache: false
          template: conf/plots/arms.json
          x: score
          y: arm
          title: Arms at each level of the harness

  report:
    cmd: ${python} stages/report.py
    deps:
      - stages/report.py
      - data/code/report.json
      - data/manifests # Each holds the hashes of its stage's outputs.
    params: [profile, published, benchmark]
    outs:
      - data/report
      - data/report.manifest.json
    metrics:
      - metrics/timings.json: {cache: false}
