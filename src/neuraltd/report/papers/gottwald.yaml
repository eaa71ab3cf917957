# What the report and the docs say about the paper. `name` is its experiments' PAPER.
name: Gottwald, Guo & Shen
authors: [Martin Gottwald, Mingpan Guo, Hao Shen]
title: Neural Value Function Approximation in Continuous State Reinforcement Learning Problems
year: 2018
venue: European Workshop on Reinforcement Learning
notation: >-
  The paper minimises the squared TD error of a value network, by gradient descent or by an
  approximate Newton method whose Hessian is regularised by a constant c. A full-gradient method
  keeps the gradient of the TD target, and a semi-gradient method drops it, as TD does. Z is the sum
  of the squared TD errors on unseen steps. Where the paper is silent we follow a public script that
  matches it in detail, but whose authorship we could not establish.
misprints:
  - printed: J is called block-diagonal, but Eqs. 6 and 7 sum over all pairs of layers.
    reading: The script drops the terms between layers, and so do we. Baird's star, which the script lacks, keeps them. The setting is `block_diagonal`.
  - printed: δ is defined with the Bellman operator, but Eq. 3 squares the errors of sampled steps.
    reading: We minimise the sampled loss of Eq. 3. On Baird's star the expected residual is a control.
  - printed: Z is called a sum, and the number of test samples is not given.
    reading: We add the squared TD errors of 1,000 steps, the script's number, and show their mean beside it. The script itself takes half the mean, and calls that a sum.
  - printed: “Ignoring the target” is not defined for Newton's method.
    reading: The successor's derivative is dropped from both the gradient and J, as in the script.
  - printed: Baird's star is named, but neither its chain nor its reward is given.
    reading: Six outer states lead to the centre, which earns 1 and leads to itself with the chance `stay`. We judge two values of that chance.
  - printed: The discount, the initial weights, what follows the end of an episode, and most step sizes are not given.
    reading: They come from the script. Where it gives no step size, we tune every method's equally.
  - printed: Fig. 4 plots “rewards”, and the text does not say which T and i each panel has.
    reading: We plot the script's discounted reward, for the least and the greatest T and i, in the order that the text implies. The claims use every T.
