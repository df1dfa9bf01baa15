# The shipped Operation Network, stage 1 of 3: learn to delete from the Google pairs.
method: opnet
data:
  train: google/train-large.jsonl
  dev: google/dev.jsonl
vocabulary: {words: 2000, subwords: 20000}
vocabulary_data:
  - {path: google/train-large.jsonl, limit: 100000}
  - msr/train.jsonl
embeddings: en_core_web_lg
model:
  embedding_size: 128
  hidden_size: 128
  encoder_layers: 2
  dropout: 0.1
  sampled_vocabulary: 0
  tied_embeddings: true
  case_embedding: true
  copy_feedback: true
  length_signal: true
batch: {sources: 48, max_tokens: 48}
train:
  steps: 4000
  learning_rate: 0.002
  warmup_steps: 100
  decay_rate: 0.3
  decay_steps: 4000
  clip_norm: 1
  average_decay: 0.99
  evaluate_every: 1000
  save_every: 500
