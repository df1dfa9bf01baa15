# The shipped Operation Network, stage 2 of 3: learn to rewrite from MSR.
method: opnet
init_from: runs/opnet-pretrain
data:
  train:
    - msr/train.jsonl
    - clarke-written/train.jsonl
  dev: msr/dev.jsonl
aligner: {lemmas: en_core_web_sm, vectors: en_core_web_lg}
model: {dropout: 0.3}
batch: {sources: 16, references: 5, max_tokens: 64}
train:
  steps: 2400
  learning_rate: 0.001
  warmup_steps: 50
  decay_rate: 0.3
  decay_steps: 2000
  clip_norm: 1
  average_decay: 0.995
  evaluate_every: 200
  save_every: 200
  patience: 2
