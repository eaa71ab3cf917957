# Every rule at small scale: snakemake --cores 8 --configfile workflow/quick.yaml
# Some sections take other readings than config.yaml, so that `verify` runs their code too.
outdir: quick
reference: expected.quick.json

two_state:
  seeds: 10
  batch: 10
  episodes: 90
  steps: 20
  alpha_v: 0.01  # so that so short a run learns
  alpha_w: 0.01
  large_step: 0.03
  methods: [linear_greedy_gq, td, greedy_gq, td_wide, td_centred_inputs, tabular_greedy_gq]

beta_grid:
  seeds: 10
  batch: 10
  beta_v: [0, 0.01, 1]
  beta_w: [0, 0.01, 1]  # the last diverges
  exploration: softmax
  next_action: taken
  coding: zero_one
  start: state_1

correction_trace:
  seeds: 10
  batch: 10
  steps: 60  # uses more random numbers than a run draws at a time
  updates: after_episode
  cross_block: true
  initial_weights: fan_in
  biases: false

two_state_diagnosis:
  seeds: 10
  batch: 10
  alphas: [0.001, 0.01, 0.03]
  trace_every: 5
  episodes_per_point: 4

octopus:
  seeds: 4
  batch: 4
  episodes: 16
  max_steps: 30
  goal: [5, 0.6]  # within reach of so short an episode
  late_episodes: 4
  random_episodes: 1
  frames: 6

baird:
  seeds: 10
  batch: 10
  transitions: 2000
  iterations: 200

baird_diagnosis:
  seeds: 10
  batch: 10
  regularisers: [1.0e-6, 1.0e-5]
  sample_sizes: [1000, 3000]

convergence:
  seeds: 10
  batch: 10
  horizon: 50
  parameters:
    newton_semi: {step: 0.3}  # diverges on some seeds
  iterations: 100
  transitions: 200

generalisation:
  seeds: 10
  batch: 10
  horizon: 50
  network: {activation: softplus}
  depths: [1, 2]
  widths: [5]
  sample_sizes: [50, 200, 450, 1200]
  iterations: 50
  test_transitions: 300

off_policy:
  seeds: 10
  batch: 10
  horizon: 50
  test_states: 50
  roll_outs: 3
  sources: [roll_outs, uniform]
  full_step: 0.01
  semi_step: 0.01
  newton_iterations: 100
  gradient_iterations: 200
  surface_points: 10

off_policy_diagnosis:
  seeds: 2
  batch: 2
  behaviour: 0.7  # reaches the goal in a short roll-out
  harder:
    horizon: 100
    transitions: 400
    semi_step: 1000  # diverges
    newton_iterations: 20
    gradient_iterations: 100

cartpole:
  seeds: 3
  batch: 3
  samples: [50, 200]
  newton_steps: [0.01, 1.0]  # the second diverges
  sweeps: 8
  horizon: 60
  time_limit: 20
  test_episodes: 3

control:
  seeds: 2
  batch: 2
  methods: [td, greedy_gq_lambda, normalised_gq]
  parameters:
    td: {alpha: 1000}  # diverges
  continuous_exploration: gaussian
  discrete_exploration: softmax
  action_set: with_torques
  inputs: raw
  search_bounds: clipped
  search_start: last_action

control_two_state:
  seeds: 10
  batch: 10
  episodes: 60

control_baird:
  seeds: 2
  batch: 2
  methods: [td, qrc]
  parameters:
    td: {alpha: 1000}  # diverges
  episodes: 5

evaluation:
  seeds: 2
  batch: 2
  parameters:
    gradient_semi: {step: [0.005, 1.0, 0.05, 1.0]}  # the longer step diverges
  transitions: 300
  iterations: 20
  arithmetic: 1.0e+8
  test_states: 50
  roll_outs: 3
  horizon: 100
  cartpole:
    samples: 100
    sweeps: 7
    arithmetic: 3.0e+6
    horizon: 20
    test_episodes: 3
    test_every: 2

sensitivity:
  two_state:
    readings: 2
    fixed: {seeds: 2, batch: 2, episodes: 15}

  two_state_departures:
    fixed: {seeds: 2, batch: 2, episodes: 15, methods: [greedy_gq]}
    choices:
      exploration: [epsilon_greedy, softmax]
      cross_block: [false]

  beta_grid:
    readings: 2
    fixed: {seeds: 2, batch: 2, episodes: 15}

  correction_trace:
    readings: 2
    fixed: {seeds: 2, batch: 2, episodes: 15}

  octopus:
    fixed: {seeds: 2, batch: 2}
    choices:
      discount: [0.99, 0.9]
      updates: [every_step]
      inputs: [scaled]

  octopus_exploration:
    fixed: {seeds: 2, batch: 2}
    choices:
      continuous_exploration: [epsilon_greedy, gaussian]

  octopus_beta:
    fixed: {seeds: 2, batch: 2}
    choices:
      beta: [[0.1, 0.0001], [1, 0.01]]

  baird:
    design: sample
    readings: 2
    fixed: {seeds: 2, batch: 2}

  convergence:
    design: sample
    readings: 2
    fixed: {seeds: 2, batch: 2, iterations: 50, transitions: 200}

  generalisation:
    design: sample
    readings: 2
    fixed: {seeds: 2, batch: 2, depths: [1, 2], widths: [5], sample_sizes: [100, 1200], iterations: 50}

  off_policy:
    design: sample
    readings: 2
    fixed: {seeds: 2, batch: 2, surface_points: 10, test_states: 50}

  cartpole:
    design: sample
    readings: 2
    fixed: {seeds: 2, batch: 2, samples: [50, 200], newton_steps: [0.01], sweeps: 3}

  control_removals:
    fixed: {seeds: 2, batch: 2}
    choices:
      removed: [nothing, reward_scaling]

  evaluation_tuning:
    fixed: {seeds: 2, batch: 2, methods: [newton_full, fixed_point]}
    choices:
      common_step: [0.05, 0.5]
  evaluation_damping:
    choices:
      parameters.fixed_point.regulariser: [0.1, 1.0]
