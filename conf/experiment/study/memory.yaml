# @package _global_
defaults:
  - /shaper@_global_.shaper.memory: memory

shaper:
  memory:
    weight: 2.0  # the default is too small to tell against this reward's deviation of about 2
