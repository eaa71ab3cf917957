outdir: .
seed: 0
reference: expected.json
experiments: all
figure_width: 7

random_walk:
  seeds: 3
  batch: 3
  methods: [td, residual]
  parameters:
    residual: {share: 1.0}
  states: 3
  discount: 0.9
  alpha: 0.1
  steps: 50

coin:
  follows: random_walk
  bias: 0.5
