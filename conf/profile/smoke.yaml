# @package _global_
# Every arm and level on a handful of rows, to see that the graph runs. Its figures mean nothing.
defaults:
  - override /arms: all

profile: smoke
pool:
  sources:
    - kind: wheels
      pins: [astral==3.2, convertdate==2.5.1, markdown==3.11.5, openpyxl==3.1.5]
  max_lines: 20
  per_repository: 2
  reserve: 4
  test_size: 4
  dev_size: 2
corpus:
  untested: [{kind: wheels, pins: [humanfriendly==10.1]}]
stage_b:
  sample: 16
stage_c:
  overlap: {embedding: null}
  top_k: 8
decoding:
  max_new_tokens: 48
train:
  lora: {layers: 4}
  max_examples: 6
  accumulation: 2
  checkpoints: 1
