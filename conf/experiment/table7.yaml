# @package _global_
# Table 7 measures the diversity of Table 5's runs, so one sweep gives both.
defaults:
  - table5
