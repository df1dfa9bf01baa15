# The paper's three architectures at half its width, with Adam.
# Table 1 and the ablations use this recipe, which has none of the shipped model's extensions.
method: opnet
data: {train: msr/train.jsonl, dev: msr/dev.jsonl}
vocabulary: {words: 10000}
embeddings: en_core_web_lg
aligner: {lemmas: en_core_web_sm, vectors: en_core_web_lg}
model:
  architecture: opnet
  embedding_size: 128
  hidden_size: 128
  dropout: 0.2
  sampled_vocabulary: 2048
batch: {sources: 12, references: 5}
train:
  steps: 6000
  learning_rate: 0.003
  warmup_steps: 50
  decay_rate: 0.5
  decay_steps: 1200
  clip_norm: 1
  evaluate_every: 300
  save_every: 300
  patience: 1
