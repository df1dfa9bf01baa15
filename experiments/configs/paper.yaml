# Section 5.3 of the Operation Network paper, with en_core_web_lg's vectors in GoogleNews's place.
# Set embeddings=GoogleNews-vectors-negative300.bin.gz if you have that file.
method: opnet
data: {train: msr/train.jsonl, dev: msr/dev.jsonl}
vocabulary: {words: 20000}
embeddings: en_core_web_lg
aligner: {lemmas: en_core_web_sm, vectors: en_core_web_lg}
model:
  architecture: opnet
  embedding_size: 300
  hidden_size: 256
  dropout: 0.5
  sampled_vocabulary: 4096
batch: {sources: 32, references: 1}
train:
  optimizer: sgd
  learning_rate: 0.15
  # The paper gives none of the settings below. An epoch is 661 steps.
  decay_rate: 0.95
  decay_steps: 661
  clip_norm: 5
  steps: 33050
  evaluate_every: 661
  save_every: 661
  patience: 3
search: {beam_size: 4}
