# The figures of Lee & Anderson, and our diagnosis.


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


rule draw_correction_trace:
    """Fig. 5: the size of each correction term."""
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


rule draw_two_state_diagnosis:
    """What keeps Greedy-GQ from learning the two-state model."""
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


rule draw_octopus:
    """Learning curves on the octopus arm."""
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


rule draw_octopus_reach:
    """A learned reach of the octopus arm."""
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
