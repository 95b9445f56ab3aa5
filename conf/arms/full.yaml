# @package _global_
# The default arms, and the adapter under the style prompt.
defaults:
  - default

arms:
  adapter_style: {weights: models/adapters/lora, prompt: style}
stats:
  contrasts:
    [adapter - zero, adapter - style, adapter_style - style, adapter - blind, adapter - search]
