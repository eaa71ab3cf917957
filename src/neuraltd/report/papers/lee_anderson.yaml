# What the report and the docs say about the paper. `name` is its experiments' PAPER.
name: Lee & Anderson
authors: [Minwoo Lee, Charles W. Anderson]
title: Convergent Reinforcement Learning Control with Neural Networks and Continuous Action Search
year: 2014
notation: >-
  Greedy-GQ adds a correction to TD's update so that it follows the gradient of an error measure.
  The correction uses φ, the gradient of Q, and g, a second set of weights that is learned with the
  step sizes β_v (hidden layer) and β_w (output layer). With a network it also has a term h, which
  holds the second derivatives of Q. Maei's form is that of Maei et al. (2009), which takes one
  inner product φᵀg over all weights and keeps every second derivative.
misprints:
  - printed: The printed schedule for ε does not decay.
    reading: ε falls geometrically, episode by episode, from 1 toward `final_exploration`.
  - printed: φᵀg is one number in section III.A. Algorithm 1 takes it per hidden unit in h and in the update of g, and prints a product of two matrices in the update of v.
    reading: We take it per hidden unit in all three, and once for the output layer. `projection` also offers one number per layer, or one in all.
  - printed: The second derivative of a hidden unit is derived as an elementwise product, and then used as a matrix.
    reading: We use the matrix, which is correct and is what Algorithm 1 prints. The rule `diagonal_h` uses the elementwise product.
  - printed: The second derivative leaves out the block between hidden and output weights, which is not zero.
    reading: We leave it out too. `cross_block` keeps it, as Maei et al. (2009) do.
  - printed: Algorithm 1 uses a′ without defining it.
    reading: It is the greedy action. `next_action` also offers the one taken.
  - printed: Algorithm 1 loops over the observed samples, without saying whether that is during the episode or after it.
    reading: The weights change at every step, after the next action is chosen. `updates` also offers a pass after each episode.
  - printed: Biases are not mentioned, and the initial weights are only called random.
    reading: Both layers have `biases`. The weights are uniform, and two widths are judged.
  - printed: The two-state model's inputs and first state are not given.
    reading: States and actions enter as 1 or 2, with ±1 judged beside that (`coding`). An episode starts in either state (`start`).
  - printed: The β of Fig. 3 lies in the region that Fig. 4 calls poor.
    reading: Each figure is judged at its own settings.
  - printed: Fig. 5 does not say how a gradient becomes a curve.
    reading: We plot its Euclidean norm, averaged over an episode.
  - printed: The arm is said to have 33 actions.
    reading: The simulator that the paper cites has 32, which are two torques and 30 muscles.
  - printed: The six discrete actions are not listed, and the simulator has eight.
    reading: Two sets are judged. Ours is the six muscle patterns (`action_set`). The other was picked to match the paper's description (`matched_action_set`).
  - printed: The arm's discount, network size and inputs are not given.
    reading: They are the settings `discount`, `hidden` and `inputs`. A discrete action enters the network as its 32 values.
  - printed: The action search has no stated bounds, start or length.
    reading: It starts at mid-range and is projected onto the bounds (`search_start`, `search_bounds`, `search_iterations`).
  - printed: The arm “fails to reach the goal” with discrete actions, yet is said to reach it in over 850 steps, and in over 600.
    reading: It fails by the end of training. On the way its successes take over 600 steps, and a typical clockwise one over 850.
  - printed: “Clockwise” is not defined for a bending arm.
    reading: It is the sign of the net angle through which the mean of the free nodes has turned about the base.
