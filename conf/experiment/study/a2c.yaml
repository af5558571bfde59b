# @package _global_
defaults:
  - override /algo: a2c
