# The shipped neural scorer, stage 4 of 4: learn people's light trimming from Clarke's pairs.
init_from: runs/neural-pretrain
data:
  train:
    - {path: clarke-written/train.jsonl, pretokenized: true, repeat: 2}
    - {path: clarke-spoken/train.jsonl, pretokenized: true, repeat: 2}
  dev:
    - {path: google/dev.jsonl, limit: 300}
    - {path: clarke-written/dev.jsonl, pretokenized: true}
    - {path: clarke-spoken/dev.jsonl, pretokenized: true}
# Its own earlier answers keep it from forgetting. The Google references do that less well.
teacher:
  model: runs/neural-pretrain
  unlabelled: {path: google/train.jsonl, limit: 1500}
model: {dropout: 0, products: auto}
train:
  steps: 200
  learning_rate: 0.00025
  warmup_steps: 20
  decay_rate: 0.5
  decay_steps: 150
  clip_norm: 1
  average_decay: 0.98
  evaluate_every: 200
  save_every: 100
search: {bigram_worth: 0.2, threshold: 0.7}
