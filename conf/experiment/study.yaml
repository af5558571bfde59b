# @package _global_
# Our Tables 5 and 7 and Figure 1, on a CPU: see docs/results.md.
defaults:
  - short
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      +experiment/study: ccrl,scst,a2c,ppo,actde,apa,symmetric,memory
