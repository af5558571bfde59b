# @package _global_
# The headline speed workload: see docs/performance.md.
defaults:
  - override /prompts: paper
  - override /algo: rloo
  - override /reward: function

reward:
  path: ccrl_zoo_plugins.rewards.toy:brevity
model:
  compile: always  # as `auto` chooses for a run of the default length; this one is shorter
train:
  steps: 4
  lr: 1.0e-6
  kl: 0.05
rollout:
  completions: 32
  max_new_tokens: 128
  temperature: 1.0
eval:
  samples: 0
checkpoint:
  every: 0
