# @package _global_
# Table 6's model rows, before and after CCRL. task=evaluate puts your own sets beside this run's samples.jsonl.
# The other training presets build on this one. It has the soft reward itself, so it needs no reward model.
defaults:
  - override /model: llama2-7b-chat
  - override /prompts: paper
  - override /shaper: []
  - _self_

rollout:
  max_new_tokens: 256
eval:
  samples: 20  # as many as the paper's people wrote for each concept
  every: 10
