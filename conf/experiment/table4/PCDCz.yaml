# @package _global_
defaults:
  - override /reward: single

reward:
  index: PCDCz
