# Our comparison of the methods of Gottwald, Guo & Shen with later ones.


rule draw_evaluation_off_policy:
    """Optimisers on off-policy mountain car, at equal iterations and equal arithmetic."""
    input:
        "<results>/evaluation.nc",
        key=figure_key("evaluation", "evaluation_off_policy"),
    output:
        figure("evaluation_off_policy"),
    log:
        "<logs>/figures/evaluation_off_policy.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW


rule draw_evaluation_cartpole:
    """Optimisers in policy iteration on cartpole, at equal iterations and equal arithmetic."""
    input:
        "<results>/evaluation.nc",
        key=figure_key("evaluation", "evaluation_cartpole"),
    output:
        figure("evaluation_cartpole"),
    log:
        "<logs>/figures/evaluation_cartpole.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        DRAW
