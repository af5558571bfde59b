# @package _global_
defaults:
  - override /algo: ccrl
