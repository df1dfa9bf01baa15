# The shipped neural scorer, stage 2 of 4: the teacher learns light trimming too.
init_from: runs/neural-teacher-pretrain
data:
  train:
    - google/train.jsonl
    - {path: clarke-written/train.jsonl, pretokenized: true, repeat: 4}
    - {path: clarke-spoken/train.jsonl, pretokenized: true, repeat: 4}
  dev:
    - {path: google/dev.jsonl, limit: 300}
    - {path: clarke-written/dev.jsonl, pretokenized: true}
    - {path: clarke-spoken/dev.jsonl, pretokenized: true}
batch: {sources: 64, lengths: [56]}
train:
  steps: 400
  learning_rate: 0.0003
  warmup_steps: 20
  decay_rate: 0.5
  decay_steps: 300
  clip_norm: 1
  average_decay: 0.98
  evaluate_every: 80
  save_every: 80
