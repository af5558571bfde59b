# accelerate launch --config_file docs/accelerate/one-machine.yaml --num_processes 4 -m ccrl_zoo algo=ppo
# MULTI_GPU selects PyTorch's launcher, which also starts CPU processes on a machine without GPUs.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: "no"  # ccrl_zoo chooses the precision: see model.precision
