# What the report and the docs say about the paper. `name` is its experiments' PAPER.
name: Lee & Anderson
authors: [Minwoo Lee, Charles W. Anderson]
title: Convergent Reinforcement Learning Control with Neural Networks and Continuous Action Search
year: 2014
notation: >-
  Greedy-GQ adds a correction to TD's update so that it follows the gradient of an error measure.
  The correction uses g, a second set of weights that is learned with the step sizes β_v (hidden
  layer) and β_w (output layer). With a network it also has a term h, which holds the second
  derivatives of Q. Maei's form is that of Maei et al. (2009), which takes one inner product φᵀg
  over all weights and keeps every second derivative.
misprints:
  - printed: The printed schedule for ε does not decay.
    reading: ε falls geometrically, episode by episode, from 1 toward its final value.
  - printed: φᵀg is one number in section III.A. In Algorithm 1 it is taken per hidden unit in some lines, and is a product of two matrices in another.
    reading: The setting `projection` takes one number per hidden unit and one for the output layer, one per layer, or one in all.
  - printed: The second derivative leaves out the block between hidden and output weights, which is not zero.
    reading: The setting `cross_block` drops it as printed, or keeps it as in Maei et al. (2009).
  - printed: Algorithm 1 uses a′ without defining it.
    reading: The setting `next_action` makes it the greedy action or the one taken.
  - printed: The β of Fig. 3 lies in the region that Fig. 4 calls poor.
    reading: Each figure is judged at its own settings.
  - printed: The arm is said to have 33 actions.
    reading: The simulator that the paper cites has 32, which are two torques and 30 muscles.
  - printed: The six discrete actions, the initial weights and the scaling of inputs are not given.
    reading: Each is a setting, marked as ours.
