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


use rule draw as draw_baird with:
    output:
        figure("baird", "baird"),


use rule draw as draw_baird_diagnosis with:
    output:
        figure("baird_diagnosis", "baird_diagnosis"),


use rule draw as draw_convergence with:
    output:
        figure("convergence", "convergence"),


use rule draw as draw_generalisation with:
    output:
        figure("generalisation", "generalisation"),


use rule draw as draw_off_policy with:
    output:
        figure("off_policy", "off_policy"),


use rule draw as draw_off_policy_surfaces with:
    output:
        figure("off_policy", "off_policy_surfaces"),


use rule draw as draw_off_policy_diagnosis with:
    output:
        figure("off_policy_diagnosis", "off_policy_diagnosis"),


use rule draw as draw_cartpole with:
    output:
        figure("cartpole", "cartpole"),
