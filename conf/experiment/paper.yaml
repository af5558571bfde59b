# @package _global_
# The paper's set-up: Llama-2-7b-chat, CCRL, the syntactic simplicity prompt, the learned reward and no guards.
# First make the reward model: see docs/reports.md. The paper gives no learning rate, lengths or number of steps.
defaults:
  - table6
  - override /reward: model
  - _self_

reward:
  name: reward_model  # the output of task=train_reward
