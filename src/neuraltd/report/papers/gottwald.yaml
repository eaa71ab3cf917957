# What the report and the docs say about the paper. `name` is its experiments' PAPER.
name: Gottwald, Guo & Shen
authors: [Martin Gottwald, Mingpan Guo, Hao Shen]
title: Neural Value Function Approximation in Continuous State Reinforcement Learning Problems
year: 2018
venue: European Workshop on Reinforcement Learning
notation: >-
  The paper minimises the squared TD error of a value network, by gradient descent or by an
  approximate Newton method whose Hessian is regularised by a constant c. Each either keeps the
  gradient of the target or drops it, as TD does. Z is the paper's score, the squared TD error on
  test samples.
misprints:
  - printed: J is called block-diagonal, but Eqs. 6 and 7 sum over all pairs of layers.
    reading: The equations set the layers' blocks side by side, which keeps the terms between layers. A setting drops them.
  - printed: Z is called a sum, and the number of test samples is not given.
    reading: A sum grows with that number, so a threshold on it has no fixed meaning. Mean or sum is a setting.
  - printed: “Ignoring the target” is not defined for Newton's method.
    reading: The successor's derivative is dropped from both the gradient and J.
  - printed: The discount, the initial weights and most step sizes are not given.
    reading: Each is a setting, marked with its source.
