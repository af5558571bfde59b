# @package _global_
# Tables 5 and 7 and Figure 1: the paper's six algorithms, three seeds each.
defaults:
  - table6
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      algo: ccrl,scst,a2c,ppo,actde,apa
