# @package _global_
# Table 3: the untrained model's readability under each enhancement prompt. Nothing is trained.
defaults:
  - override /model: llama2-7b-chat
  - override /prompts: all
  - override /shaper: []
  - _self_

train:
  steps: 0
rollout:
  max_new_tokens: 256
eval:
  prompts: 80
  samples: 20  # the paper has 300
