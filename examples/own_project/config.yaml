# These values are laid over the package's config.yaml.
experiments: [random_walk]

random_walk:
  seeds: 10
  batch: 10
  methods: [td, residual]
  parameters:
    residual: {share: 1.0}
  states: 5
  discount: 0.9
  alpha: 0.02
  steps: 5000

sensitivity:
  step_size:
    experiment: random_walk
    choices:
      alpha: [0.005, 0.02, 0.1]
