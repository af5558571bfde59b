# @package _global_
algo:
  symmetric: true
