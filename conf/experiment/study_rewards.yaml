# @package _global_
# Our Table 4, on a CPU: the paper's eight rewards, `ease`, and the reward model in the folder reward_model.
defaults:
  - short
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +experiment/table4: soft,hard,PCNARz,PCTEMPz,PCDCz,PCSYNz,CNCCaus,RDFRE,ease,learned
