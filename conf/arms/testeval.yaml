# @package _global_
adapters: {}
arms:
  model_20: {weights: models/base.json, prompt: testeval, max_tests: 20}
  model_5: {weights: models/base.json, prompt: testeval, max_tests: 5}
  search_20: {weights: models/none.json, prompt: testeval, max_tests: 20}
  search_5: {weights: models/none.json, prompt: testeval, max_tests: 5}
stats:
  contrasts: []
