"""Gottwald et al.'s approximate Newton method on a user's own transitions."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Activation, Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise, td_errors
from neuraltd.library.checks import floats, number, whole
from neuraltd.library.value_function import ValueFunction

LARGEST_SYSTEM = 30_000  # unknowns; its matrix takes 7 GB
WORK_PER_CALL = 2e9  # multiply-adds between chances to show progress or to be interrupted


def fit_value_function(
    states: ArrayLike,
    next_states: ArrayLike,
    rewards: ArrayLike,
    *,
    terminal: ArrayLike | None = None,
    importance: ArrayLike | None = None,
    discount: float = 0.99,
    hidden: Sequence[int] = (10, 10),
    activation: Activation = "bent_identity",
    newton: bool = True,
    target_gradient: bool = True,
    step: float = 0.1,
    regulariser: float = 1e-5,
    iterations: int = 1000,
    tolerance: float = 0.0,
    scale_inputs: bool = True,
    init_scale: float = 1.0,
    seed: int = 0,
    start: ValueFunction | None = None,
    progress: bool = False,
) -> tuple[ValueFunction, xr.Dataset]:
    """Fit a network to N transitions by minimising half their mean squared TD error.

    Where transitions are random, the minimiser of that loss is not the true value function;
    `target_gradient=False` heads for the TD fixed point instead, and needs a smaller step or a
    larger regulariser.

    Args:
        states, next_states: (N, K).
        rewards: (N,).
        terminal: (N,) flags for transitions after which nothing follows. A time limit is not one.
        importance: (N,) weights of the squared errors, π/μ for off-policy data.
        discount: γ.
        hidden, activation: the hidden layers' sizes, and "bent_identity" or "softplus".
        newton: step along the approximate Newton direction, or else along the gradient.
        target_gradient: differentiate the target as well.
        step: the fixed step size α.
        regulariser: c, added to the Hessian's diagonal; 0 takes the pseudo-inverse.
        iterations, tolerance: stop after this many steps, or after one shorter than `tolerance`.
        scale_inputs: map the range of each column of `states` onto [-1, 1] inside the function.
        init_scale, seed: the initial weights are uniform on ±init_scale.
        start: go on from this function, keeping its architecture, scaling and weights.
        progress: show a progress bar.

    Returns:
        The value function, and a dataset of `loss(iteration)`, the final `td_error(transition)`
        and `diverged`. A fit that diverges warns, and its function gives NaN.
    """
    batch = _transitions(states, next_states, rewards, terminal, importance, discount)
    iterations, tolerance = whole("iterations", iterations, 0), number("tolerance", tolerance, 0)
    optimiser = Optimiser(
        newton=_flag("newton", newton),
        target_gradient=_flag("target_gradient", target_gradient),
        step=number("step", step, 0),
        regulariser=number("regulariser", regulariser, 0),
    )
    inputs = batch.states.shape[1]
    if start is None:
        start = _untrained(batch.states, hidden, activation, scale_inputs, init_scale, seed)
    elif not isinstance(start, ValueFunction) or start.network.sizes[0] != inputs:
        raise ValueError(f"start must be a ValueFunction of {inputs} inputs, not {start!r}")
    batch = batch._replace(
        states=(batch.states - start.centre) / start.radius,
        next_states=(batch.next_states - start.centre) / start.radius,
    )

    weights, loss = _minimise_in_parts(start, batch, optimiser, iterations, tolerance, progress)
    diverged = bool(np.isnan(loss[-1]))
    if diverged:
        advice = "try a smaller step or a larger regulariser"
        message = f"the fit diverged at iteration {len(loss) - 1}: {advice}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    errors = td_errors(start.network, weights, batch)
    used = {name: float(value) for name, value in asdict(optimiser).items()}  # netCDF has no flags
    history = xr.Dataset(
        {
            "loss": ("iteration", loss, {"long_name": "half the mean squared TD error"}),
            "td_error": ("transition", errors, {"long_name": "final V(s) − r − γV(s′)"}),
            "diverged": ((), diverged, {"long_name": "diverged"}),
        },
        {"iteration": ("iteration", np.arange(len(loss)), {"long_name": "iteration"})},
        attrs={"discount": float(discount), **used},
    )
    return replace(start, weights=weights), history


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _transitions(
    states: ArrayLike,
    next_states: ArrayLike,
    rewards: ArrayLike,
    terminal: ArrayLike | None,
    importance: ArrayLike | None,
    discount: float,
) -> Transitions:
    states = floats("states", states, (None, None))
    if states.size == 0:
        raise ValueError(f"states must not be empty, but has shape {states.shape}")
    each = (len(states),)
    next_states = floats("next_states", next_states, states.shape)
    rewards = floats("rewards", rewards, each)
    ends = np.zeros(each) if terminal is None else floats("terminal", terminal, each)
    if not np.isin(ends, (0, 1)).all():
        raise ValueError("terminal must hold only True and False, or 1 and 0")
    weights = np.ones(each) if importance is None else floats("importance", importance, each)
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("importance must not be negative anywhere, nor zero everywhere")
    discounts = number("discount", discount, 0, 1) * (1 - ends)
    return Transitions(states, next_states, rewards, discounts, weights)


def _untrained(
    states: Floats,
    hidden: Sequence[int],
    activation: Activation,
    scale_inputs: bool,
    init_scale: float,
    seed: int,
) -> ValueFunction:
    sizes = [whole("hidden", size, 1, 10_000) for size in floats("hidden", hidden, (None,))]
    network = Network((states.shape[1], *sizes, 1), activation)
    rng = np.random.default_rng(whole("seed", seed, 0))
    weights = network.initial_weights(rng, number("init_scale", init_scale, 0))
    if not _flag("scale_inputs", scale_inputs):
        return ValueFunction(network, weights, np.zeros(states.shape[1]), np.ones(states.shape[1]))
    low, high = states.min(axis=0) / 2, states.max(axis=0) / 2
    return ValueFunction(network, weights, high + low, np.where(high > low, high - low, 1.0))


def _minimise_in_parts(
    start: ValueFunction,
    batch: Transitions,
    optimiser: Optimiser,
    iterations: int,
    tolerance: float,
    progress: bool,
) -> tuple[Floats, Floats]:
    """The final weights and the loss curve. In parts, as compiled code cannot be interrupted."""
    network, weights, samples = start.network, start.weights, len(batch.states)
    unknowns = min(samples, network.n_weights) if optimiser.newton else 0
    if unknowns > LARGEST_SYSTEM:
        raise ValueError(
            f"hidden gives {network.n_weights} weights for {samples} transitions, but Newton needs"
            f" one of the two to be at most {LARGEST_SYSTEM}: use fewer, or newton=False"
        )
    part = max(1, int(WORK_PER_CALL / (max(samples, 100) * network.n_weights * (unknowns + 10))))
    loss: list[float] = []
    with tqdm(total=iterations, disable=not progress, unit="iteration") as bar:
        while True:
            steps = min(part, iterations)
            fit = minimise(
                network, weights, batch, optimiser, steps, [max(steps - 1, 0)], tolerance
            )
            weights, iterations = fit.weights, iterations - steps
            loss[-1:] = fit.loss[: fit.iterations + 1].tolist()
            bar.set_postfix(loss=loss[-1], refresh=False)
            bar.update(fit.iterations)
            with np.errstate(over="ignore"):
                settled = np.linalg.norm(weights - fit.snapshots[0]) < tolerance
            if settled or fit.diverged or iterations == 0:
                return weights, np.array(loss)
