"""Fit a value function to a user's own transitions."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from neuraltd import plugins
from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Activation, Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise, td_errors
from neuraltd.library import fixed_point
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
    hidden: int | Sequence[int] | None = None,
    activation: Activation | None = None,
    optimiser: str | Callable[..., Any] | None = None,
    newton: bool | None = None,
    target_gradient: bool | None = None,
    step: float | None = None,
    regulariser: float | None = None,
    parameters: dict[str, float] | None = None,
    iterations: int | None = None,
    tolerance: float = 0.0,
    scale_inputs: bool = True,
    init_scale: float = 1.0,
    seed: int = 0,
    start: ValueFunction | None = None,
    progress: bool = False,
) -> tuple[ValueFunction, xr.Dataset]:
    """Fit a network to N transitions. By default it goes to their TD fixed point.

    Args:
        states, next_states: (N, K), or (N,) if a state is one number. The successor of a terminal
            transition is not used, and may be NaN.
        rewards: (N,).
        terminal: (N,) flags for transitions after which nothing follows. A time limit is not one.
        importance: (N,) weights of the transitions, π/μ for off-policy data.
        discount: γ.
        hidden, activation: the hidden layers' sizes, by default (10, 10), and an activation or its
            name, by default "bent_identity".
        optimiser: an optimiser or its name, to run on the squared TD error instead.
        newton, target_gradient: giving either picks one of Gottwald et al.'s four optimisers. The
            other is then true unless it is given too.
        step, regulariser, parameters: the optimiser's α, c and any further parameters.
        iterations, tolerance: stop after this many steps, or after one shorter than `tolerance`.
            The default is 1,000, or more if the fixed point lies many backups away.
        scale_inputs: map the range of each column of `states` onto [-1, 1] inside the function.
        init_scale, seed: the initial weights are uniform on ±init_scale.
        start: go on from this function, keeping its architecture, scaling and weights.
        progress: show a progress bar.

    Returns:
        The value function, and a dataset of `loss(iteration)`, the final `td_error(transition)`,
        `diverged` and, for the default method, `converged`. A fit that has diverged or has not
        converged warns, and the function of one that has diverged gives NaN.
    """
    batch = _transitions(states, next_states, rewards, terminal, importance, discount)
    default = optimiser is None and newton is None and target_gradient is None
    sizes = {"step": step, "regulariser": regulariser}
    given = {name: number(name, value, 0) for name, value in sizes.items() if value is not None}
    if default:
        given = {"regulariser": fixed_point.REGULARISER} | given
    chosen = "levenberg_marquardt" if default else _chosen(optimiser, newton, target_gradient)
    if plugins.parameters(plugins.find("optimisers", chosen)).get("step", 0) is None:
        given = {"step": 0.1} | given
    if newton is not None and not newton:
        given.pop("regulariser", None)  # gradient descent solves no system
    method = Optimiser(chosen, **given | (parameters or {}))
    if iterations is None:
        iterations = max(1000, 12 * fixed_point.horizon(batch) * default)
    limits = whole("iterations", iterations, 0), number("tolerance", tolerance, 0)

    if start is None:
        start = _untrained(batch.states, hidden, activation, scale_inputs, init_scale, seed)
        if default:  # V = 0 is the one start that has no units
            start.weights[start.network.output_layer] = 0.0
    else:
        _check_start(start, batch.states.shape[1], hidden, activation)
    network = start.network
    batch = batch._replace(
        states=(batch.states - start.centre) / start.radius,
        next_states=(batch.next_states - start.centre) / start.radius,
    )
    if _unknowns(network, batch, method) > LARGEST_SYSTEM:
        raise ValueError(
            f"hidden gives {network.n_weights} weights for {len(batch.states)} transitions, but"
            f" one of the two must be at most {LARGEST_SYSTEM}: use fewer, or newton=False"
        )

    flags = {}
    bar = tqdm(total=limits[0], disable=not progress, unit="iteration")
    with bar, np.errstate(over="ignore", invalid="ignore"):
        arguments = network, start.weights, batch, method, *limits, bar
        if default:
            weights, loss, flags["converged"] = fixed_point.iterate(*arguments)
        else:
            weights, loss = _minimise_in_parts(*arguments)
    flags["diverged"] = not math.isfinite(loss[-1])
    if flags["diverged"]:
        _warn(f"diverged at iteration {len(loss) - 1}: try a smaller step or a larger regulariser")
    elif not flags.get("converged", True):
        advice = "try more iterations, a larger regulariser or fewer hidden units"
        _warn(
            f"has not converged in {len(loss) - 1} iterations, as its values still move: {advice}"
        )
    errors = td_errors(network, weights, batch)
    used = {name: float(value) for name, value in method.parameters.items()}  # netCDF has no flags
    history = xr.Dataset(
        {
            "loss": ("iteration", loss, {"long_name": "half the mean squared TD error"}),
            "td_error": ("transition", errors, {"long_name": "final V(s) − r − γV(s′)"}),
            **{name: ((), flag, {"long_name": name}) for name, flag in flags.items()},
        },
        {"iteration": ("iteration", np.arange(len(loss)), {"long_name": "iteration"})},
        attrs={"discount": float(discount), **used},
    )
    return replace(start, weights=weights), history


def _warn(text: str) -> None:
    warnings.warn(f"the fit {text}", RuntimeWarning, stacklevel=3)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _chosen(optimiser: Any, newton: bool | None, target_gradient: bool | None) -> Any:
    """The optimiser as given, or else the one of the paper's that the two switches name."""
    if optimiser is None:
        kind = "newton" if newton is None or _flag("newton", newton) else "gradient"
        full = target_gradient is None or _flag("target_gradient", target_gradient)
        return f"{kind}_full" if full else f"{kind}_semi"
    if newton is not None or target_gradient is not None:
        raise ValueError("optimiser must not be given beside newton or target_gradient")
    return optimiser


def _transitions(
    states: ArrayLike,
    next_states: ArrayLike,
    rewards: ArrayLike,
    terminal: ArrayLike | None,
    importance: ArrayLike | None,
    discount: float,
) -> Transitions:
    states = floats("states", states)
    if states.size == 0 or states.ndim not in (1, 2):
        raise ValueError(f"states must have shape (N, K) or (N,), not {states.shape}")
    each = (len(states),)
    ends = np.zeros(each) if terminal is None else floats("terminal", terminal, each)
    if not np.isin(ends, (0, 1)).all():
        raise ValueError("terminal must hold only True and False, or 1 and 0")
    next_states = floats("next_states", next_states, states.shape, unused=ends == 1)
    next_states[ends == 1] = states[ends == 1]
    weights = np.ones(each) if importance is None else floats("importance", importance, each)
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("importance must not be negative anywhere, nor zero everywhere")
    return Transitions(
        states.reshape(len(states), -1),
        next_states.reshape(len(states), -1),
        floats("rewards", rewards, each),
        number("discount", discount, 0, 1) * (1 - ends),
        weights,
    )


def _sizes(hidden: Any) -> tuple[int, ...]:
    return tuple(whole("hidden", size, 1, 10_000) for size in floats("hidden", hidden).ravel())


def _untrained(
    states: Floats,
    hidden: int | Sequence[int] | None,
    activation: Activation | None,
    scale_inputs: bool,
    init_scale: float,
    seed: int,
) -> ValueFunction:
    sizes = (10, 10) if hidden is None else _sizes(hidden)
    network = Network((states.shape[1], *sizes, 1), activation or "bent_identity")
    rng = np.random.default_rng(whole("seed", seed, 0))
    weights = network.initial_weights(rng, number("init_scale", init_scale, 0))
    if not _flag("scale_inputs", scale_inputs):
        return ValueFunction(network, weights, np.zeros(states.shape[1]), np.ones(states.shape[1]))
    low, high = states.min(axis=0) / 2, states.max(axis=0) / 2
    return ValueFunction(network, weights, high + low, np.where(high > low, high - low, 1.0))


def _check_start(start: Any, inputs: int, hidden: Any, activation: Activation | None) -> None:
    if not isinstance(start, ValueFunction) or start.network.sizes[0] != inputs:
        raise ValueError(f"start must be a ValueFunction of {inputs} inputs, not {start!r}")
    own = start.network
    if hidden is not None and _sizes(hidden) != own.sizes[1:-1]:
        raise ValueError(f"hidden must be left out, or be that of start, {own.sizes[1:-1]}")
    if len({plugins.find("activations", a) for a in (own.activation, activation) if a}) > 1:
        raise ValueError(f"activation must be left out, or be that of start, {own.activation!r}")


def _unknowns(network: Network, batch: Transitions, optimiser: Optimiser) -> int:
    """The size of the linear system, which only an optimiser with a regulariser solves."""
    return min(len(batch.states), network.n_weights) * ("regulariser" in optimiser.parameters)


def _minimise_in_parts(
    network: Network,
    weights: Floats,
    batch: Transitions,
    optimiser: Optimiser,
    iterations: int,
    tolerance: float,
    bar: tqdm,
) -> tuple[Floats, Floats]:
    """The final weights and the loss curve. In parts, as compiled code cannot be interrupted."""
    work = max(len(batch.states), 100) * network.n_weights
    part = max(1, int(WORK_PER_CALL / (work * (_unknowns(network, batch, optimiser) + 10))))
    state, loss = None, [0.0]
    while True:
        steps = min(part, iterations)
        last = [max(steps - 1, 0)]
        fit = minimise(network, weights, batch, optimiser, steps, last, tolerance, state=state)
        weights, state, iterations = fit.weights, fit.state, iterations - steps
        loss[-1:] = fit.loss[: fit.iterations + 1].tolist()
        bar.set_postfix(loss=loss[-1], refresh=False)
        bar.update(fit.iterations)
        settled = (
            fit.iterations < steps or 0 < np.linalg.norm(weights - fit.snapshots[0]) < tolerance
        )
        if settled or fit.diverged or iterations == 0:
            return weights, np.array(loss)
