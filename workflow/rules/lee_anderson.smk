# The figures of Lee & Anderson, and our diagnoses.


rule draw_two_state:
    """Fig. 3: three methods on the two-state model."""
    input:
        "<results>/two_state.nc",
        key=figure_key("two_state", "two_state"),
    output:
        figure("two_state"),
    log:
        "<logs>/figures/two_state.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_two_state_readings:
    """The three methods under other readings, and controls."""
    input:
        "<results>/two_state.nc",
        key=figure_key("two_state", "two_state_readings"),
    output:
        figure("two_state_readings"),
    log:
        "<logs>/figures/two_state_readings.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_beta_grid:
    """Fig. 4: the return under each pair of correction step sizes."""
    input:
        "<results>/beta_grid.nc",
        key=figure_key("beta_grid", "beta_grid"),
    output:
        figure("beta_grid"),
    log:
        "<logs>/figures/beta_grid.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_beta_grid_map:
    """The pairs of correction step sizes as a map."""
    input:
        "<results>/beta_grid.nc",
        key=figure_key("beta_grid", "beta_grid_map"),
    output:
        figure("beta_grid_map"),
    log:
        "<logs>/figures/beta_grid_map.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_correction_trace:
    """Fig. 5: the size of each term in one run."""
    input:
        "<results>/correction_trace.nc",
        key=figure_key("correction_trace", "correction_trace"),
    output:
        figure("correction_trace"),
    log:
        "<logs>/figures/correction_trace.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_correction_trace_seeds:
    """The size of each term over all seeds."""
    input:
        "<results>/correction_trace.nc",
        key=figure_key("correction_trace", "correction_trace_seeds"),
    output:
        figure("correction_trace_seeds"),
    log:
        "<logs>/figures/correction_trace_seeds.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_two_state_step_sizes:
    """Diagnosis: four update rules as the step size varies."""
    input:
        "<results>/two_state_diagnosis.nc",
        key=figure_key("two_state_diagnosis", "two_state_step_sizes"),
    output:
        figure("two_state_step_sizes"),
    log:
        "<logs>/figures/two_state_step_sizes.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_two_state_diagnosis:
    """Diagnosis: Algorithm 1 with terms removed."""
    input:
        "<results>/two_state_diagnosis.nc",
        key=figure_key("two_state_diagnosis", "two_state_diagnosis"),
    output:
        figure("two_state_diagnosis"),
    log:
        "<logs>/figures/two_state_diagnosis.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_two_state_neighbours:
    """Diagnosis: two programs near Algorithm 1."""
    input:
        "<results>/two_state_diagnosis.nc",
        key=figure_key("two_state_diagnosis", "two_state_neighbours"),
    output:
        figure("two_state_neighbours"),
    log:
        "<logs>/figures/two_state_neighbours.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_octopus_reach:
    """Fig. 6: the arm at rest, and a learned reach."""
    input:
        "<results>/octopus.nc",
        key=figure_key("octopus", "octopus_reach"),
    output:
        figure("octopus_reach"),
    log:
        "<logs>/figures/octopus_reach.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_octopus:
    """Fig. 7: learning with continuous and with discrete actions."""
    input:
        "<results>/octopus.nc",
        key=figure_key("octopus", "octopus"),
    output:
        figure("octopus"),
    log:
        "<logs>/figures/octopus.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_octopus_controls:
    """The arm's runs by initial weights, with controls."""
    input:
        "<results>/octopus.nc",
        key=figure_key("octopus", "octopus_controls"),
    output:
        figure("octopus_controls"),
    log:
        "<logs>/figures/octopus_controls.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_octopus_successes:
    """The length and direction of the arm's successes."""
    input:
        "<results>/octopus.nc",
        key=figure_key("octopus", "octopus_successes"),
    output:
        figure("octopus_successes"),
    log:
        "<logs>/figures/octopus_successes.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_octopus_action_sets:
    """Diagnosis: every set of six actions, played at random."""
    input:
        "<results>/octopus.nc",
        key=figure_key("octopus", "octopus_action_sets"),
    output:
        figure("octopus_action_sets"),
    log:
        "<logs>/figures/octopus_action_sets.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW
