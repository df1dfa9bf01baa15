# The shipped neural scorer, stage 1 of 4: a large teacher learns headlines from the Google pairs.
method: neural
data:
  train: [google/train-large.jsonl, google/train.jsonl]
  dev: google/dev.jsonl
model: {encoder: FacebookAI/roberta-base}
batch: {sources: 128, lengths: [48]}
train:
  steps: 3200
  learning_rate: 0.0006
  warmup_steps: 150
  decay_rate: 0.5
  decay_steps: 1500
  clip_norm: 1
  average_decay: 0.995
  log_every: 100
  evaluate_every: 800
  save_every: 800
