# The shipped neural scorer, stage 3 of 4: a small encoder learns both styles from the teacher.
method: neural
data:
  train: google/train.jsonl  # Clarke's few pairs wait for stage 4: this many passes overfit them
  dev:
    - {path: google/dev.jsonl, limit: 300}
    - {path: clarke-written/dev.jsonl, pretokenized: true}
    - {path: clarke-spoken/dev.jsonl, pretokenized: true}
teacher:
  model: runs/neural-teacher
  unlabelled: [google/train-large.jsonl, google/train.jsonl]
model: {rank: 80, dropout: 0.03}
batch: {sources: 256, lengths: [32, 48]}
train:
  steps: 8000
  learning_rate: 0.0015
  warmup_steps: 200
  decay_rate: 0.5
  decay_steps: 2800
  clip_norm: 1
  average_decay: 0.998
  log_every: 100
  evaluate_every: 1000
  save_every: 1000
