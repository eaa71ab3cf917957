# Laid over workflow/quick.yaml: one seed, and step sizes that overflow.
outdir: diverging
two_state: {seeds: 1, alpha_v: 1000, alpha_w: 1000, linear_alpha: 1000, large_step: 1000}
beta_grid: &grid {seeds: 1, alpha_v: 1000, alpha_w: 1000}
correction_trace: *grid
two_state_diagnosis: {seeds: 1, alpha_v: 1000, alpha_w: 1000, linear_alpha: 1000, alphas: [1000], our_alpha: 1000}
octopus: {seeds: 1, alpha: [1000, 1000]}
baird: &baird {seeds: 1, step: 1000}
baird_diagnosis: *baird
convergence: {seeds: 1, steps: [1000]}
generalisation: *baird
off_policy: {seeds: 1, full_step: 1000, semi_step: 1000, damped: {step: 1000}}
off_policy_diagnosis: {seeds: 1, step: 1000, regression: {step: 1000}}
cartpole: {seeds: 1, gradient_step: 1000, newton_steps: [1000]}
