# A tiny flipping model on synthetic pairs: seconds, and no outside data.
method: rcgf
data:
  train: {path: "toy:train", limit: 150}
  dev: "toy:dev"
scorers: [lm, significance, perceptron]
perceptron: {epochs: 2, bits: 12}
logistic: {bits: 12}
