# Each stage lists the code, data and settings that it uses, and no others; tests/pipeline holds
# the lists to the code. docs/pipeline.md describes the stages.
stages:
  pin_model:
    foreach: ${models}
    do:
      cmd: ${python} stages/pin_model.py ${key}
      deps:
        - stages/pin_model.py
        - ${lib}/lm/weights.py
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
        - ${lib}/corpus/purity.py
        - ${lib}/corpus/sieve.py
        - ${lib}/corpus/sources
        - ${lib}/corpus/syntax.py
        - ${lib}/guest
        - ${lib}/harness/assessment.py
        - ${lib}/harness/repair
        - ${lib}/harness/stability.py
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends
        - ${lib}/lm/chat.py
        - ${lib}/lm/models.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/weights.py
        - ${lib}/mutants
        - ${lib}/records
        - ${lib}/runner
        - ${lib}/synthesis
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
      - ${lib}/corpus/checks.py
      - ${lib}/corpus/markdown.py
      - ${lib}/corpus/overlap
      - ${lib}/corpus/pool
      - ${lib}/corpus/purity.py
      - ${lib}/corpus/sieve.py
      - ${lib}/corpus/sources
      - ${lib}/corpus/syntax.py
      - ${lib}/guest
      - ${lib}/mutants
      - ${lib}/records
      - ${lib}/runner
      - ${inputs.pool}
    params: [pool, sandbox]
    outs:
      - data/pool
      - data/manifests/harvest.json
    metrics:
      - metrics/funnel/harvest.json: {cache: false}

  corpus:
    cmd: ${python} stages/corpus.py
    deps:
      - stages/corpus.py
      - ${lib}/corpus/doctests.py
      - ${lib}/corpus/load.py
      - ${lib}/corpus/overlap/fingerprints.py
      - ${lib}/corpus/purity.py
      - ${lib}/corpus/sieve.py
      - ${lib}/corpus/sources
      - ${lib}/corpus/syntax.py
      - ${lib}/records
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
      - ${lib}/corpus/sieve.py
      - ${lib}/corpus/syntax.py
      - ${lib}/corpus/vacuity
      - ${lib}/records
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
      - ${lib}/corpus/checks.py
      - ${lib}/corpus/overlap/fingerprints.py
      - ${lib}/corpus/purity.py
      - ${lib}/corpus/sieve.py
      - ${lib}/corpus/static.py
      - ${lib}/corpus/syntax.py
      - ${lib}/mutants
      - ${lib}/records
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
      - ${lib}/corpus/executed.py
      - ${lib}/corpus/sieve.py
      - ${lib}/guest
      - ${lib}/mutants
      - ${lib}/records
      - ${lib}/runner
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
      - ${lib}/corpus/markdown.py
      - ${lib}/corpus/overlap
      - ${lib}/corpus/purity.py
      - ${lib}/corpus/selection.py
      - ${lib}/corpus/sieve.py
      - ${lib}/corpus/sources
      - ${lib}/corpus/syntax.py
      - ${lib}/lm/chat.py
      - ${lib}/lm/prompts.py
      - ${lib}/lm/tokens.py
      - ${lib}/lm/weights.py
      - ${lib}/records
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
        - ${lib}/corpus/export.py
        - ${lib}/corpus/sieve.py
        - ${lib}/records
        - data/${item}/rows.jsonl
      outs:
        - data/export/${item}
        - data/manifests/export@${item}.json

  prepare:
    foreach: ${adapters}
    do:
      cmd: ${python} stages/prepare.py ${key}
      deps:
        - stages/prepare.py
        - ${lib}/corpus/sieve.py
        - ${lib}/corpus/syntax.py
        - ${lib}/corpus/vacuity
        - ${lib}/guest
        - ${lib}/harness/grading.py
        - ${lib}/harness/repair
        - ${lib}/harness/search
        - ${lib}/harness/stability.py
        - ${lib}/harness/study.py
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends
        - ${lib}/lm/chat.py
        - ${lib}/lm/models.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/training/judge.py
        - ${lib}/lm/training/prepare.py
        - ${lib}/lm/training/records.py
        - ${lib}/lm/training/reward.py
        - ${lib}/lm/training/samples.py
        - ${lib}/lm/training/searched.py
        - ${lib}/lm/training/settings.py
        - ${lib}/lm/training/traces.py
        - ${lib}/lm/weights.py
        - ${lib}/mutants
        - ${lib}/records
        - ${lib}/runner
        - conf/prompts/${prompt}.toml
        - models/base.json
        - ${item.rows}
      params:
        - adapters.${key}
        - train.method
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
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends/local.py
        - ${lib}/lm/backends/mlx.py
        - ${lib}/lm/backends/packed.py
        - ${lib}/lm/backends/torch.py
        - ${lib}/lm/chat.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/training/job.py
        - ${lib}/lm/training/records.py
        - ${lib}/lm/training/settings.py
        - ${lib}/lm/training/train.py
        - ${lib}/lm/training/trainers
        - ${lib}/lm/weights.py
        - conf/prompts/${prompt}.toml
        - data/targets/${key}
        - models/base.json
      params:
        - adapters.${key}
        - train
        - prompt
        - prefill
        - backend.kind
        - backend.dtype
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
        - ${lib}/guest
        - ${lib}/harness/grading.py
        - ${lib}/harness/repair
        - ${lib}/harness/stability.py
        - ${lib}/harness/study.py
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends
        - ${lib}/lm/chat.py
        - ${lib}/lm/generate.py
        - ${lib}/lm/loss.py
        - ${lib}/lm/models.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/training/judge.py
        - ${lib}/lm/training/records.py
        - ${lib}/lm/training/select.py
        - ${lib}/lm/weights.py
        - ${lib}/mutants
        - ${lib}/records
        - ${lib}/runner
        - conf/prompts/${prompt}.toml
        - data/pool/dev.jsonl
        - models/base.json
        - models/checkpoints/${key}
        - ${item.rows}
      params: [select, prompt, prefill, backend, decoding, sandbox]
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
      - ${lib}/mutants
      - ${lib}/records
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
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends
        - ${lib}/lm/chat.py
        - ${lib}/lm/generate.py
        - ${lib}/lm/models.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/weights.py
        - ${lib}/pipeline/arms.py
        - ${lib}/records/reply.py
        - conf/prompts/${item.prompt}.toml
        - data/pool/test.jsonl
        - ${item.weights}
      params:
        - arms.${key}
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
        - ${lib}/lm/adapters.py
        - ${lib}/lm/backends
        - ${lib}/lm/chat.py
        - ${lib}/lm/loss.py
        - ${lib}/lm/prompts.py
        - ${lib}/lm/tokens.py
        - ${lib}/lm/weights.py
        - ${lib}/pipeline/arms.py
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
        - ${lib}/guest
        - ${lib}/harness/grading.py
        - ${lib}/harness/repair
        - ${lib}/harness/search
        - ${lib}/harness/stability.py
        - ${lib}/harness/study.py
        - ${lib}/mutants
        - ${lib}/pipeline/evaluation.py
        - ${lib}/records
        - ${lib}/runner
        - data/pool/test.jsonl
        - data/replies/${key}
      params: [harness, sandbox]
      outs:
        - data/suites/${key}
        - data/manifests/oracle_fill@${key}.json

  score:
    foreach: ${arms}
    do:
      cmd: ${python} stages/score.py ${key}
      deps:
        - stages/score.py
        - ${lib}/corpus/completions.py
        - ${lib}/corpus/sieve.py
        - ${lib}/corpus/syntax.py
        - ${lib}/corpus/vacuity
        - ${lib}/guest
        - ${lib}/harness/assessment.py
        - ${lib}/harness/grading.py
        - ${lib}/harness/repair
        - ${lib}/harness/stability.py
        - ${lib}/harness/study.py
        - ${lib}/pipeline/evaluation.py
        - ${lib}/records
        - ${lib}/runner
        - data/mutants
        - data/pool/test.jsonl
        - data/replies/${key}
        - data/suites/${key}
      params: [measures, vacuity.rule, sandbox]
      outs:
        - data/results/${key}
        - data/manifests/score@${key}.json

  stats:
    cmd: ${python} stages/stats.py
    deps:
      - stages/stats.py
      - ${lib}/analysis/results.py
      - ${lib}/analysis/settings.py
      - ${lib}/analysis/stats
      - ${lib}/records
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
      - ${lib}/analysis
      - ${lib}/pipeline/reporting.py
      - ${lib}/pipeline/summary.py
      - data/manifests # Each holds the hashes of its stage's outputs.
    params: [profile, published]
    outs:
      - data/report
      - data/report.manifest.json
    metrics:
      - metrics/timings.json: {cache: false}
