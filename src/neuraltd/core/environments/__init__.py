"""The tasks: states, actions, rewards and their exact values where those are known."""
