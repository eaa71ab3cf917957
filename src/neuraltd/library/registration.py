"""Importing this registers our Gymnasium environments, without loading any of them."""

import gymnasium as gym
from gymnasium.envs.registration import WrapperSpec


def honour_max_steps(env: gym.Env) -> gym.Env:
    """Take the default time limit off an environment that was given `max_steps` of its own."""
    spec, limit = env.unwrapped.spec, env.get_wrapper_attr("max_steps")
    if spec is None or limit is None:
        return env
    spec.max_episode_steps = limit
    if isinstance(env, gym.wrappers.TimeLimit) and env.spec is not None:
        given = env.spec.max_episode_steps or limit
        if given >= limit or given == gym.spec(spec.id).max_episode_steps:
            return env.env
    return env


class _SingleOnly(tuple[WrapperSpec, ...]):
    """`make_vec` refuses a vector entry point if it counts any wrapper, and ours needs none."""

    def __len__(self) -> int:
        return 0


_HOME = "neuraltd.library.gym_envs"
_WRAPPERS = _SingleOnly([WrapperSpec("honour_max_steps", f"{__name__}:honour_max_steps", {})])
for _name, _limit in {"OctopusArm": 1000, "TwoState": 100, "BairdStar": 1000}.items():
    gym.register(
        f"neuraltd/{_name}-v0",
        entry_point=f"{_HOME}:{_name}Env",
        vector_entry_point=f"{_HOME}:{_name}VectorEnv" if _name == "OctopusArm" else None,
        max_episode_steps=_limit,
        additional_wrappers=_WRAPPERS,
    )
