# The shipped Operation Network, stage 3 of 3: take the length as a hint, and end on a whole phrase.
method: opnet
init_from: runs/opnet-msr
data:
  train:
    - msr/train.jsonl
    - clarke-written/train.jsonl
  dev: msr/dev.jsonl
aligner: {lemmas: en_core_web_sm, vectors: en_core_web_lg}
model: {dropout: 0.25, length_jitter: 0.2}
batch: {sources: 16, references: 5, max_tokens: 64}
train:
  steps: 900
  learning_rate: 0.001
  warmup_steps: 30
  decay_rate: 0.3
  decay_steps: 900
  clip_norm: 1
  average_decay: 0.99
  evaluate_every: 900
  save_every: 300
# Chosen on dev: the best F1 at which over a tenth of the outputs have a new word.
search: {keep_weight: 2.75, generate_bonus: 3.1}
