# The figures of Gottwald, Guo & Shen, and our diagnoses.


rule draw_baird:
    """Newton's method on Baird's star."""
    input:
        "<results>/baird.nc",
        key=figure_key("baird", "baird"),
    output:
        figure("baird"),
    log:
        "<logs>/figures/baird.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_baird_diagnosis:
    """What limits the error on Baird's star."""
    input:
        "<results>/baird_diagnosis.nc",
        key=figure_key("baird_diagnosis", "baird_diagnosis"),
    output:
        figure("baird_diagnosis"),
    log:
        "<logs>/figures/baird_diagnosis.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_convergence:
    """Four methods' convergence on the mountain car."""
    input:
        "<results>/convergence.nc",
        key=figure_key("convergence", "convergence"),
    output:
        figure("convergence"),
    log:
        "<logs>/figures/convergence.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_generalisation:
    """Test error by network and sample size."""
    input:
        "<results>/generalisation.nc",
        key=figure_key("generalisation", "generalisation"),
    output:
        figure("generalisation"),
    log:
        "<logs>/figures/generalisation.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_off_policy:
    """Off-policy evaluation on the mountain car."""
    input:
        "<results>/off_policy.nc",
        key=figure_key("off_policy", "off_policy"),
    output:
        figure("off_policy"),
    log:
        "<logs>/figures/off_policy.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_off_policy_surfaces:
    """The value surfaces learned off-policy."""
    input:
        "<results>/off_policy.nc",
        key=figure_key("off_policy", "off_policy_surfaces"),
    output:
        figure("off_policy_surfaces"),
    log:
        "<logs>/figures/off_policy_surfaces.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_off_policy_diagnosis:
    """What limits the off-policy error."""
    input:
        "<results>/off_policy_diagnosis.nc",
        key=figure_key("off_policy_diagnosis", "off_policy_diagnosis"),
    output:
        figure("off_policy_diagnosis"),
    log:
        "<logs>/figures/off_policy_diagnosis.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_cartpole:
    """Policy iteration on cartpole."""
    input:
        "<results>/cartpole.nc",
        key=figure_key("cartpole", "cartpole"),
    output:
        figure("cartpole"),
    log:
        "<logs>/figures/cartpole.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW
