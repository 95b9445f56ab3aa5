# @package _global_
adapters: {}
arms:
  recorded: {weights: "${pool.frozen.path}", prompt: zero}
  no_model: {weights: models/none.json, prompt: zero}
stats:
  contrasts: ["* - no_model"]
