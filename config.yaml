# Every number that a result depends on. docs/configuration.md says what each one means, and whether
# it comes from a paper. A section that `follows` another takes from it the settings that it omits.
outdir: .
seed: 0
reference: expected.json
experiments: all
figure_width: 7

two_state:
  seeds: 100
  batch: 100
  episodes: 1500
  steps: 100
  discount: 0.9
  hidden: 20
  alpha_v: 0.0001
  alpha_w: 0.0001
  exploration: epsilon_greedy
  final_exploration: 0.01
  initial_weights: 0.1
  coding: one_two
  biases: true
  projection: unit
  cross_block: false
  next_action: greedy
  start: random
  updates: every_step
  beta_v: 0.01
  beta_w: 0.001
  linear_alpha: 0.0001
  linear_beta: 0.01
  linear_features: inputs
  methods:
    - linear_greedy_gq
    - td
    - greedy_gq
    - linear_greedy_gq_wide
    - td_wide
    - greedy_gq_wide
    - linear_greedy_gq_centred_inputs
    - td_centred_inputs
    - greedy_gq_centred_inputs
    - tabular_greedy_gq
    - td_large_step
    - maei_large_step
  wide_initial_weights: 0.5
  large_step: 0.01

beta_grid:
  follows: two_state
  seeds: 10
  batch: 10
  beta_v: [0, 0.0001, 0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]
  beta_w: [0, 0.0001, 0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]

correction_trace:
  follows: two_state
  seeds: 160
  batch: 160
  beta_v: 1
  beta_w: 0.01

two_state_diagnosis:
  follows: two_state
  seeds: 128
  batch: 64
  alphas: [0.0003, 0.001, 0.01, 0.03]
  large_beta_v: 1
  nearest_rule: diagonal_h
  our_projection: layer
  our_alpha: 0.003
  trace_every: 25
  episodes_per_point: 10

octopus:
  seeds: 40
  batch: 14
  episodes: 500
  max_steps: 1000
  goal: [4, 3]
  late_episodes: 50
  methods: [greedy_gq, td, untrained, random]
  actions: [continuous, discrete, discrete_matched]
  action_set: muscles
  matched_action_set: [0, 1, 2, 3, 5, 6]
  random_episodes: 4
  alpha: [0.0001, 0.0001]
  beta: [0.1, 0.0001]
  discount: 0.99
  hidden: 20
  init_scales: [0.1, 0.5]
  fan_in: false
  biases: true
  inputs: scaled
  search_iterations: 10
  search_bounds: projected
  search_start: mid_range
  continuous_exploration: epsilon_greedy
  discrete_exploration: epsilon_greedy
  final_exploration: 0.01
  projection: unit
  cross_block: false
  next_action: greedy
  updates: every_step
  frames: 60

baird:
  seeds: 200
  batch: 200
  hidden: [7]
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: normal
  discount: 0.99
  stay: 0.94
  other_stays: [0.14]
  transitions: 10000
  step: 1.0
  block_diagonal: false
  iterations: 1000
  tolerance: 1.0e-11
  regularisers: [1.0e-5, 1.0e-8, 0.0]
  losses: [sampled, expected]

baird_diagnosis:
  follows: baird
  seeds: 100
  batch: 100
  regularisers: [1.0e-6, 1.0e-5, 1.0e-4]
  regulariser: 1.0e-5
  sample_sizes: [1000, 3000, 30000, 100000]

convergence:
  seeds: 48
  batch: 16
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: normal
  discount: 0.9
  goal: restart
  scale_inputs: false
  regulariser: 1.0e-5
  block_diagonal: true
  horizon: 300
  hidden: [10, 10]
  methods: [gradient_full, gradient_semi, newton_full, newton_semi]
  step: 0.01
  parameters:
    gradient_full: {step: 0.1}
    newton_full: {step: 0.1}
  steps: []
  iterations: 10000
  source: roll_outs
  transitions: 1000

generalisation:
  seeds: 48
  batch: 6
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: normal
  discount: 0.9
  goal: restart
  scale_inputs: false
  regulariser: 1.0e-5
  block_diagonal: true
  horizon: 300
  depths: [1, 2, 3]
  widths: [5, 10]
  sample_sizes: [50, 100, 150, 200, 300, 450, 600, 1200]
  step: 0.1
  iterations: 2000
  source: roll_outs
  test_transitions: 1000
  score: sum

off_policy:
  seeds: 60
  batch: 60
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: normal
  discount: 0.9
  goal: restart
  scale_inputs: false
  regulariser: 1.0e-5
  block_diagonal: true
  horizon: 300
  hidden: [10, 10]
  behaviour: 0.4
  target: 0.8
  transitions: 10
  fresh_data: true
  test_states: 500
  roll_outs: 15
  methods: [gradient_full, gradient_semi, newton_full, newton_semi]
  sources: [roll_outs]
  full_step: 0.001
  semi_step: 0.001
  newton_iterations: 5000
  gradient_iterations: 5000
  surface_points: 100

off_policy_diagnosis:
  follows: off_policy
  seeds: 16
  batch: 4
  surface_points: 30
  problems: [unchanged, discount, goal, batch, hessian, inputs, harder]
  harder:
    discount: 0.99
    horizon: 700
    goal: terminal
    fresh_data: false
    transitions: 5000
    block_diagonal: false
    scale_inputs: true
    full_step: 0.1
    semi_step: 0.01
    newton_iterations: 1500
    gradient_iterations: 10000

cartpole:
  seeds: 20
  batch: 20
  methods: [gradient_full, gradient_semi, newton_full, newton_semi]
  hidden: [10, 10]
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: normal
  samples: [50, 300, 500]
  iterations: [5, 25]
  epsilon: 0.5
  regulariser: 1.0e-5
  block_diagonal: true
  discounts: [0.9]
  fall: restart
  next_action: behaviour
  random_first: true
  gradient_step: 0.01
  newton_steps: [0.01]
  sweeps: 200
  horizon: 300
  time_limit: null
  test_episodes: 10

control:
  follows: octopus
  seeds: 16
  batch: 8
  methods: [td, greedy_gq, maei, greedy_gq_lambda, qrc, normalised_gq]
  parameters:
    td: {alpha: 0.0003}
    greedy_gq: {alpha: 0.0003}
    maei: {alpha: 0.0003, beta: 0.001}
    greedy_gq_lambda: {alpha: 0.001, beta: 0.001}
    qrc: {alpha: 0.0001}
    normalised_gq: {alpha: 0.02, beta: 0.003}
  actions: [continuous, discrete]
  init_scale: 0.5
  removed: nothing

control_two_state:
  follows: two_state
  seeds: 32
  batch: 32
  episodes: 500
  methods: [td, greedy_gq, maei, greedy_gq_lambda, qrc, normalised_gq]
  parameters:
    td: {alpha: 0.03}
    greedy_gq: {alpha: 0.03}
    maei: {alpha: 0.03}
    greedy_gq_lambda: {alpha: 0.03}
    qrc: {alpha: 0.03}
    normalised_gq: {alpha: 0.02, beta: 0.003}

control_baird:
  seeds: 12
  batch: 12
  methods: [td, greedy_gq, maei, greedy_gq_lambda, qrc, normalised_gq]
  parameters:
    td: {alpha: 0.03}
    greedy_gq: {alpha: 0.01}
    maei: {alpha: 0.03}
    greedy_gq_lambda: {alpha: 0.01}
    qrc: {alpha: 0.03}
    normalised_gq: {alpha: 0.06, beta: 0.003}
  models: [linear, frozen, network]
  episodes: 100
  steps: 1000
  discount: 0.99
  alpha: 0.01
  beta: 0.05
  hidden: 20
  hidden_scale: 0.1
  output_scale: 0.5
  start: 0.1

evaluation:
  seeds: 10
  batch: 10
  methods:
    - gradient_full
    - gradient_semi
    - newton_full
    - newton_semi
    - adam_full
    - adam_semi
    - levenberg_marquardt
    - fixed_point
  parameters:
    gradient_full: {step: [1.0, 0.15, 0.05, 0.15]}
    gradient_semi: {step: [0.015, 0.005, 0.15, 0.05]}
    newton_full: {step: [0.05, 0.5, 0.015, 0.015]}
    newton_semi: {step: [0.05, 0.05, 0.015, 0.015]}
    adam_full: {step: [0.05, 0.15, 0.05, 0.15]}
    adam_semi: {step: [0.005, 0.0015, 0.005, 0.0015]}
    levenberg_marquardt: {step: [1.0, 0.15, 0.015, 0.015]}
    fixed_point: {step: [1.0, 0.5, 0.15, 0.15], regulariser: 0.1}
  common_step: null
  hidden: [10, 10]
  network:
    activation: bent_identity
    init_scale: 1.0
    init_distribution: uniform
  discount: 0.99
  regulariser: 1.0e-5
  block_diagonal: false
  goal: terminal
  scale_inputs: true
  behaviour: 0.4
  target: 0.8
  source: uniform
  transitions: 5000
  fresh_data: false
  iterations: 200
  arithmetic: 2.5e+10
  test_states: 500
  roll_outs: 100
  horizon: 700
  cartpole:
    samples: 500
    epsilon: 0.5
    sweeps: 200
    iterations: 5
    arithmetic: 2.8e+7
    horizon: 200
    test_episodes: 5
    test_every: 5

# The readings of `snakemake sensitivity`. The first value of each choice is the default.
sensitivity:
  two_state:
    experiment: two_state
    design: sample
    readings: 15
    fixed: {seeds: 16, batch: 16, methods: [linear_greedy_gq, td, greedy_gq]}
    choices:
      initial_weights: [0.1, 0.5, fan_in, 0.01, 1.0]
      coding: [one_two, zero_one, plus_minus]
      biases: [true, false]
      projection: [unit, layer, global]
      next_action: [greedy, taken]
      start: [random, state_1, state_2]
      updates: [every_step, after_episode]

  two_state_departures:
    experiment: two_state
    design: one_at_a_time
    fixed: {seeds: 16, batch: 16, methods: [linear_greedy_gq, td, greedy_gq]}
    choices:
      exploration: [epsilon_greedy, greedy, softmax]
      cross_block: [false, true]

  beta_grid:
    experiment: beta_grid
    design: sample
    readings: 12
    fixed: {seeds: 12, batch: 12, beta_v: [0, 0.01, 0.1, 0.5, 1], beta_w: [0.0001, 0.01]}
    choices:
      initial_weights: [0.1, 0.5, fan_in, 0.01, 1.0]
      coding: [one_two, zero_one, plus_minus]
      biases: [true, false]
      projection: [unit, layer, global]
      next_action: [greedy, taken]
      start: [random, state_1, state_2]
      updates: [every_step, after_episode]

  correction_trace:
    experiment: correction_trace
    design: sample
    readings: 12
    fixed: {seeds: 40, batch: 40}
    choices:
      initial_weights: [0.1, 0.5, fan_in, 0.01, 1.0]
      coding: [one_two, zero_one, plus_minus]
      biases: [true, false]
      projection: [unit, layer, global]
      next_action: [greedy, taken]
      start: [random, state_1, state_2]
      updates: [every_step, after_episode]

  octopus:
    experiment: octopus
    design: one_at_a_time
    fixed: {seeds: 24, batch: 24, methods: [greedy_gq, td], actions: [continuous, discrete], init_scales: [0.1], frames: 2}
    choices:
      discount: [0.99, 0.9]
      updates: [every_step, after_episode]
      inputs: [scaled, raw]

  octopus_exploration:
    experiment: octopus
    fixed: {seeds: 24, batch: 24, methods: [greedy_gq], actions: [continuous], init_scales: [0.1], frames: 2}
    choices:
      continuous_exploration: [epsilon_greedy, greedy, gaussian]
    best:
      summary: octopus.late_return
      statement: "On the arm, ε-greedy exploration does better than greedy or noisy greedy actions."
      choice: continuous_exploration

  octopus_beta:
    experiment: octopus
    fixed: {seeds: 24, batch: 24, methods: [greedy_gq], actions: [continuous], init_scales: [0.1], frames: 2}
    choices:
      beta: [[0.1, 0.0001], [0.001, 0.0001], [0.1, 0.01]]
    best:
      summary: octopus.late_return
      statement: "On the arm, β = (0.1, 0.0001) does better than other pairs."
      choice: beta

  # The default run has other values of c and the other loss as controls.
  baird:
    experiment: baird
    design: all
    fixed: {seeds: 60, batch: 60, other_stays: [], regularisers: [1.0e-5], losses: [sampled]}
    choices:
      stay: [0.94, 0.14, 0.0]
      block_diagonal: [false, true]
      discount: [0.99, 0.9]

  # Each of the next four changes one of the script's choices at a time, in shortened runs.
  convergence:
    experiment: convergence
    design: one_at_a_time
    fixed: {seeds: 10, batch: 10, iterations: 3000, transitions: 600}
    choices:
      block_diagonal: [true, false]
      discount: [0.9, 0.99]
      goal: [restart, terminal]
      network.activation: [bent_identity, softplus]
      network.init_distribution: [normal, uniform]
      scale_inputs: [false, true]

  generalisation:
    experiment: generalisation
    design: one_at_a_time
    fixed:
      seeds: 12
      batch: 12
      depths: [1, 3]
      widths: [10]
      sample_sizes: [100, 150, 200, 300, 600, 1200]
      iterations: 500
    choices:
      block_diagonal: [true, false]
      discount: [0.9, 0.99]
      goal: [restart, terminal]
      network.activation: [bent_identity, softplus]
      network.init_distribution: [normal, uniform]
      score: [sum, mean]

  off_policy:
    experiment: off_policy
    design: one_at_a_time
    fixed: {seeds: 20, batch: 20, surface_points: 20, test_states: 100}
    choices:
      block_diagonal: [true, false]
      discount: [0.9, 0.99]
      goal: [restart, terminal]
      network.activation: [bent_identity, softplus]
      network.init_distribution: [normal, uniform]
      scale_inputs: [false, true]
      sources: [[roll_outs], [uniform]]

  cartpole:
    experiment: cartpole
    design: one_at_a_time
    fixed: {seeds: 10, batch: 10, samples: [50, 500], sweeps: 100, test_episodes: 3}
    choices:
      block_diagonal: [true, false]
      discounts: [[0.9], [0.99]]
      fall: [restart, terminal]
      next_action: [behaviour, greedy]
      network.activation: [bent_identity, softplus]
      network.init_distribution: [normal, uniform]

  control_removals:
    experiment: control
    fixed: {seeds: 10, batch: 10, methods: [normalised_gq], actions: [continuous], frames: 2}
    choices:
      removed:
        - nothing
        - traces
        - correction
        - penalty
        - rms
        - output_share
        - observation_scaling
        - reward_scaling
        - initial_weights

  evaluation_tuning:
    experiment: evaluation
    seed: 1000
    fixed: {seeds: 3, batch: 3}
    choices:
      common_step: [0.0005, 0.0015, 0.005, 0.015, 0.05, 0.15, 0.5, 1.0]

  evaluation_damping:
    experiment: evaluation
    fixed: {methods: [fixed_point]}
    choices:
      parameters.fixed_point.regulariser: [0.1, 0.01, 1.0]

