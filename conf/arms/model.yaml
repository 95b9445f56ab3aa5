# @package _global_
# One model or adapter alone.
adapters: {}
arms:
  model: {weights: models/base.json, prompt: "${prompt}"}
stats:
  contrasts: []
