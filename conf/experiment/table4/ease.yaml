# @package _global_
defaults:
  - override /reward: ease
