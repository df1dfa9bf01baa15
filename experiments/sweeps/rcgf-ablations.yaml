# What each family of constraints adds to RCGF, and how each scorer does alone.
base: ../configs/rcgf-paper.yaml
seeds: [0, 1, 2]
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
  only-lm: {scorers: [lm]}
  only-significance: {scorers: [significance]}
  only-perceptron: {scorers: [perceptron]}
  only-logistic: {scorers: [logistic]}
evaluate:
  corpus: {path: clarke-written/test.jsonl, pretokenized: true}
  metrics: [word_f1, bigram_f1, gr_f1]
slurm: {cpus_per_task: 4, time: 60}
