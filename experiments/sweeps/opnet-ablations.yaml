# What each part of the Operation Network adds, at a scale that a laptop runs in minutes.
# Remove `overrides` and `limit` for the scale of Table 1.
base: ../configs/opnet-small.yaml
seeds: [0, 1]
overrides:
  vocabulary.words: 4000
  model: {embedding_size: 64, hidden_size: 64, sampled_vocabulary: 0}
  batch.max_tokens: 32
  train: {steps: 600, learning_rate: 0.006, decay_steps: 300, evaluate_every: 600, save_every: 600}
variants:
  full: {}
  no-delete-mask: {model.delete_mask: false}
  no-delete-loss: {model.delete_loss: false}
  no-switch-supervision: {model.switch_supervision: false}
  random-embeddings: {embeddings: null}
evaluate:
  corpus: {path: msr/test.jsonl, limit: 300}
  metrics: [bigram_f1, word_f1, rougeL, bleu]
slurm: {gpus_per_node: 1, cpus_per_task: 4, time: 60}
