# A small neural scorer on synthetic pairs: a minute, and no outside data but the encoder.
method: neural
data:
  train: {path: "toy:train", limit: 200}
  dev: "toy:dev"
model: {rank: 4, head_size: 32}
batch: {sources: 8}
train: {steps: 60, learning_rate: 0.005, log_every: 10, evaluate_every: 20, save_every: 20}
