# @package _global_
# Table 4: CCRL with each of eight readability functions, three seeds each. The rewards are in table4/.
defaults:
  - table6
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      +experiment/table4: soft,hard,PCNARz,PCTEMPz,PCDCz,PCSYNz,CNCCaus,RDFRE
