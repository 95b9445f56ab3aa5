# @package _global_
# Any model or adapter, beside search alone.
adapters: {}
arms:
  model: {weights: models/base.json, prompt: zero}
  no_model: {weights: models/none.json, prompt: zero}
stats:
  contrasts: []
