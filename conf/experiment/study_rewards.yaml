# @package _global_
# Our Table 4, on a CPU: the paper's eight rewards, `ease`, and the reward model in the folder reward_model.
train:
  steps: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +experiment/table4: soft,hard,PCNARz,PCTEMPz,PCDCz,PCSYNz,CNCCaus,RDFRE,ease,learned
