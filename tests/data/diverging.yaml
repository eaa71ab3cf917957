# Laid over workflow/quick.yaml: step sizes that overflow.
two_state: {alpha_v: 1000, alpha_w: 1000, linear_alpha: 1000, large_step: 1000}
two_state_diagnosis: {alphas: [1000], our_alpha: 1000}
octopus: {alpha: [1000, 1000]}
baird: {step: 1000}
convergence: {steps: [1000]}
generalisation: {step: 1000}
off_policy: {full_step: 1000, semi_step: 1000}
off_policy_diagnosis: {harder: {full_step: 1000, semi_step: 1000}}
cartpole: {gradient_step: 1000, newton_steps: [1000]}
evaluation: {common_step: 1000}
control: {methods: [td, normalised_gq], parameters: &rules {td: {alpha: 1000}}}
control_two_state: {parameters: *rules}
control_baird: {parameters: *rules}
