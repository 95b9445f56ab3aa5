# @package _global_
# The paper's own loop, with a strong teacher on a server, and a student with and without its
# reasoning. benchmarks/strong_teacher.py serves the recorded replies of one teacher.
defaults:
  - repo_smith
  - _self_

profile: repo_smith_paper
synthesis:
  repos:
    backend: {kind: server, endpoint: "http://127.0.0.1:8471/v1", concurrency: 64, timeout: 7200}
    repositories:
      - {kind: sdist, pin: anytree==2.13.0}
      - {kind: sdist, pin: cleo==2.1.0}
      - {kind: sdist, pin: deepmerge==4.0.1}
      - {kind: sdist, pin: dnspython==2.9.2}
      - {kind: sdist, pin: graphql-core==3.3.2}
      - {kind: sdist, pin: lark==1.3.1}
      - {kind: sdist, pin: ldap3==2.9.1}
      - {kind: sdist, pin: marshmallow==4.4.0}
      - {kind: sdist, pin: openpyxl==3.1.5}
      - {kind: sdist, pin: pygorithm==1.0.4}
      - {kind: sdist, pin: pyjwt==2.16.0}
      - {kind: sdist, pin: python-benedict==0.40.1}
      - {kind: sdist, pin: python-stdnum==2.2}
      - {kind: sdist, pin: qrcode==8.3.1}
      - {kind: sdist, pin: tablib==3.10.0}
      - {kind: sdist, pin: tenacity==9.2.1}
    held_out:
      - {kind: sdist, pin: aniso8601==10.0.1}
      - {kind: sdist, pin: dictdiffer==0.10.0}
      - {kind: sdist, pin: faker==40.83.0}
      - {kind: sdist, pin: geojson==3.3.0}
      - {kind: sdist, pin: icalendar==7.3.3}
      - {kind: sdist, pin: markdown==3.11.5}
      - {kind: sdist, pin: mido==1.3.3}
      - {kind: sdist, pin: mistletoe==1.6.0}
      - {kind: sdist, pin: mistune==3.4.0}
      - {kind: sdist, pin: num2words==0.5.14}
      - {kind: sdist, pin: pathfinding==1.0.23}
      - {kind: sdist, pin: rply==0.7.8}
      - {kind: sdist, pin: terminaltables==3.1.10}
      - {kind: sdist, pin: whoosh==2.7.4}
    files_per_repository: 5
    max_lines: 80
    min_mutants: 15
    trim: false
    loop:
      rounds: 2
      mend: false
      whole_file: true
      max_mutants: 40
      prefill: ""
      decoding: {max_new_tokens: 4096, stop_at_fence: false, stop_in_loop: false}
pool:
  per_repository: 5
  reserve: 30
  test_size: 30
  dev_size: 1
stage_c:
  validation_share: 0.0
models:
  teacher: {name: teacher, served: true}
train:
  epochs: 1
adapters:
  reasoning: {rows: data/curate_stageC/rows.jsonl, train: {reasoning: true}}
arms:
  reasoning: {weights: models/adapters/reasoning, prompt: file}
stats:
  contrasts: [student - base, reasoning - base, reasoning - student]
