# What each family of constraints adds to RCGF, and how each scorer does alone.
# Remove `overrides` to train on both Clarke corpora, with the full language model.
base: ../configs/rcgf-paper.yaml
seeds: [0, 1]
overrides:
  data.train: [{path: clarke-written/train.jsonl, pretokenized: true}]
  data.dev: [{path: clarke-written/dev.jsonl, pretokenized: true}]
  language_model.text: google/train.jsonl
variants:
  full: {}
  no-modifiers: {constraints.without: [modifiers]}
  no-negation: {constraints.without: [negation]}
  no-conditions: {constraints.without: [conditions]}
  no-quantities: {constraints.without: [quantities]}
  no-arguments: {constraints.without: [arguments]}
  no-verb: {constraints.without: [verb]}
  no-phrases: {constraints.without: [phrases]}
  no-coordination: {constraints.without: [coordination]}
  no-brackets: {constraints.without: [brackets]}
  no-qualifiers: {constraints.without: [qualifiers]}
  paper-constraints: {constraints.rules: paper}
  only-lm: {scorers: [lm]}
  only-significance: {scorers: [significance]}
  only-perceptron: {scorers: [perceptron]}
  only-logistic: {scorers: [logistic]}
evaluate:
  corpus: {path: clarke-written/test.jsonl, pretokenized: true}
  metrics: [word_f1, bigram_f1]
slurm: {cpus_per_task: 4, time: 60}
