# Only pairs of one length bucket are kept, so that each program compiles once.
method: opnet
data:
  train: {path: "toy:train", limit: 64}
  dev: {path: "toy:dev", limit: 8}
vocabulary: {words: 100}
model: {embedding_size: 8, hidden_size: 8, dropout: 0.1, length_signal: true}
batch: {sources: 8, max_tokens: 16}
train:
  steps: 4
  learning_rate: 0.02
  average_decay: 0.9
  log_every: 1
  evaluate_every: 100
  save_every: 100
