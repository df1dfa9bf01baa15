# A tiny Operation Network on synthetic pairs: about a minute, and no outside data.
method: opnet
data: {train: "toy:train", dev: "toy:dev"}
vocabulary: {words: 200, subwords: 400}
model:
  embedding_size: 32
  hidden_size: 32
  dropout: 0.1
  tied_embeddings: true
  case_embedding: true
  copy_feedback: true
  length_signal: true
batch: {sources: 32}
train:
  steps: 600
  learning_rate: 0.005
  evaluate_every: 200
  save_every: 100
