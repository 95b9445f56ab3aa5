# The study's own frozen pool. A `path` takes the place of the address.
frozen:
  kind: table
  url: https://raw.githubusercontent.com/Catafal/llm-test-generation/04c2fd388597e3eb48b61b157f720aa984aa9519/data/heldout/pool.jsonl
  path: null
  splits: {validation: dev, test: test}
  columns: {origin: repo}
test_size: null
dev_size: null
