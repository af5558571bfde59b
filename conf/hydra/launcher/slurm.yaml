# One Slurm job for each job of a sweep. Needs the `launchers` extra.
defaults:
  - submitit_slurm

gpus_per_node: 1
cpus_per_task: 8
mem_gb: 64
timeout_min: 720
max_num_timeout: 10  # a job that runs out of time is queued again, and resumes from its checkpoint
