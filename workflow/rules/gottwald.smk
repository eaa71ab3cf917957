# The figures of Gottwald, Guo & Shen, and our diagnoses.


rule draw_baird:
    """Fig. 1a: Newton's approach to its limit on Baird's star."""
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


rule draw_baird_variants:
    """The order and the limit on Baird's star, under other losses and regularisers."""
    input:
        "<results>/baird.nc",
        key=figure_key("baird", "baird_variants"),
    output:
        figure("baird_variants"),
    log:
        "<logs>/figures/baird_variants.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_baird_diagnosis:
    """What sets the rate and the limit on Baird's star."""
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
    """Figs. 1b and 1c: each method's loss on a fixed batch."""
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


rule draw_convergence_variants:
    """The loss at equal arithmetic, and the error against the true values."""
    input:
        "<results>/convergence.nc",
        key=figure_key("convergence", "convergence_variants"),
    output:
        figure("convergence_variants"),
    log:
        "<logs>/figures/convergence_variants.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_generalisation:
    """Fig. 2: the error on unseen steps, by architecture and sample size."""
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


rule draw_generalisation_variants:
    """The error on unseen steps by depth, beside the best constant's."""
    input:
        "<results>/generalisation.nc",
        key=figure_key("generalisation", "generalisation_variants"),
    output:
        figure("generalisation_variants"),
    log:
        "<logs>/figures/generalisation_variants.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_off_policy:
    """Fig. 3: the off-policy error against Monte Carlo."""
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


rule draw_off_policy_variants:
    """Single off-policy runs, and the error on visited states."""
    input:
        "<results>/off_policy.nc",
        key=figure_key("off_policy", "off_policy_variants"),
    output:
        figure("off_policy_variants"),
    log:
        "<logs>/figures/off_policy_variants.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_off_policy_surfaces:
    """The learned and the true value surfaces."""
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
    """Which change to the problem breaks the off-policy result."""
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
    """Fig. 4: the reward of policy iteration on cartpole."""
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


rule draw_cartpole_variants:
    """Cartpole's episode length at every sample size."""
    input:
        "<results>/cartpole.nc",
        key=figure_key("cartpole", "cartpole_variants"),
    output:
        figure("cartpole_variants"),
    log:
        "<logs>/figures/cartpole_variants.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW
