# What each part of the Operation Network adds, on all of MSR, at half the paper's width.
base: ../configs/opnet-small.yaml
seeds: [0, 1]
variants:
  full: {}
  no-delete-mask: {model.delete_mask: false}
  no-delete-loss: {model.delete_loss: false}
  no-switch-supervision: {model.switch_supervision: false}
  random-embeddings: {embeddings: null}
evaluate:
  corpus: msr/test.jsonl
  metrics: [bigram_f1, word_f1, rougeL, bleu]
slurm: {gpus_per_node: 1, cpus_per_task: 4, time: 60}
