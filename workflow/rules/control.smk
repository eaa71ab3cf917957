# Our comparison of Lee & Anderson's method with later ones.


rule draw_control:
    """The paper's rules and later ones on the arm."""
    input:
        "<results>/control.nc",
        key=figure_key("control", "control"),
    output:
        figure("control"),
    log:
        "<logs>/figures/control.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_control_two_state:
    """The paper's rules and later ones on the two-state model."""
    input:
        "<results>/control_two_state.nc",
        key=figure_key("control_two_state", "control_two_state"),
    output:
        figure("control_two_state"),
    log:
        "<logs>/figures/control_two_state.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_control_baird:
    """Off-policy errors on Baird's counterexample."""
    input:
        "<results>/control_baird.nc",
        key=figure_key("control_baird", "control_baird"),
    output:
        figure("control_baird"),
    log:
        "<logs>/figures/control_baird.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW
