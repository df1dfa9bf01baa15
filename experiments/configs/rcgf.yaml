# The shipped flipping model: LM+Disc, and a logistic scorer that `neural` teaches first.
method: rcgf
data:
  train:
    - {path: clarke-written/train.jsonl, pretokenized: true}
    - {path: clarke-spoken/train.jsonl, pretokenized: true}
  dev:
    - {path: clarke-written/dev.jsonl, pretokenized: true}
    - {path: clarke-spoken/dev.jsonl, pretokenized: true}
scorers: [lm, significance, perceptron, logistic]
language_model:
  text: [google/train-large.jsonl, google/train.jsonl]
  vocabulary: 40000
  min_bigram_count: 2
  min_trigram_count: 2
perceptron: {epochs: 5, rate: 1.0}
logistic:
  epochs: 3
  rate: 0.02
  teacher: neural
  unlabelled: google/train.jsonl
