# Every key's default is in ccrl_zoo/config.py, or in the dataclass of its plugin or task.
defaults:
  - schema
  - saved: null  # a resumed run's settings
  - model: null
  - prompts: null
  - experiment: null
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S}_sweep
    subdir: ${job_folder:${hydra.job.override_dirname}}
  job:
    name: ccrl-zoo
    config:
      override_dirname:
        exclude_keys: [train.steps]  # so that a sweep run again with more steps trains on
  callbacks:
    sweep:
      _target_: ccrl_zoo.cli.sweeps.SweepEnd
      started: ${now:%Y-%m-%d %H:%M:%S.%f}
  help:
    template: |
      ccrl-zoo: reinforcement learning for language models, with readability rewards.

        ccrl-zoo algo=ccrl reward=soft                 train
        ccrl-zoo -m algo=ccrl,ppo seed=0,1,2           sweep
        ccrl-zoo resume=RUN_DIR                        go on with a run
        ccrl-zoo task=score input=FILE                 score your texts
        ccrl-zoo task=plugins                          list plugins and their options

      Choose with GROUP=NAME; shaper, metric, decoder and logger take lists, as in metric=[a,b]:

      $APP_CONFIG_GROUPS
      Set with KEY=VALUE, as in train.lr=1e-5. These are the keys for the choices given:

      $CONFIG
      --hydra-help lists Hydra's own flags.
