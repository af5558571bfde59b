# @package _global_
# Our Tables 5 and 7 and Figure 1, on a CPU: see docs/results.md. Every setting but the run's length is the default.
train:
  steps: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      +experiment/study: ccrl,scst,a2c,ppo,actde,apa,symmetric,memory
