# The shipped neural scorer's first stage: one pass over most of the Google corpus.
method: neural
data:
  train: {path: google/train-large.jsonl, limit: 160000}
  dev: google/dev.jsonl
model: {dropout: 0}
train:
  steps: 5000
  learning_rate: 0.0012
  warmup_steps: 100
  decay_rate: 0.5
  decay_steps: 2000
  clip_norm: 1
  average_decay: 0.995
  evaluate_every: 1000
  save_every: 500
