# @package _global_
defaults:
  - override /reward: model
  - override /shaper: [relevance, finish, length, prose]

reward:
  name: reward_model  # the output of task=train_reward
