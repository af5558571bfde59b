# @package _global_
# One run of the study: 640 completions. It has no diversity guards, so that an algorithm's diversity is its own.
defaults:
  - override /shaper: [clip, relevance, finish, length, prose]

train:
  steps: 20
checkpoint:
  every: 0  # a stopped sweep repeats the job it was in, and 34 jobs take 19 GB in place of 73
