rule draw_random_walk:
    input:
        "<results>/random_walk.nc",
        key=figure_key("random_walk", "random_walk"),
    output:
        figure("random_walk"),
    log:
        "<logs>/figures/random_walk.log",
    params:
        width=WIDTH,
    script:
        DRAW
