# One rule per figure: figure(experiment, name of its @figure function in analysis.py).


use rule gather as draw with:
    input:
        inputs(figure_job),
    output:
        plan.figure_files("{figure,_}"),  # matches nothing: each rule below has its own
    log:
        plan.path("logs/figures/{figure}.log"),
    benchmark:
        plan.path("logs/figures/{figure}.tsv")
    params:
        order=order(figure_job),


use rule draw as draw_two_state with:
    output:
        figure("two_state", "two_state"),


use rule draw as draw_beta_grid with:
    output:
        figure("beta_grid", "beta_grid"),


use rule draw as draw_correction_trace with:
    output:
        figure("correction_trace", "correction_trace"),


use rule draw as draw_two_state_diagnosis with:
    output:
        figure("two_state_diagnosis", "two_state_diagnosis"),


use rule draw as draw_octopus with:
    output:
        figure("octopus", "octopus"),


use rule draw as draw_octopus_reach with:
    output:
        figure("octopus", "octopus_reach"),


use rule draw as draw_cartpole with:
    output:
        figure("cartpole", "cartpole"),
