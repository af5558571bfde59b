# The paper's 80 prompts: each concept with the basic prompt alone, and with each of nine enhancement sentences.
defaults:
  - paper

enhancements: [all]
