"""The registered environments, used as through Gymnasium."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from neuraltd.core import arm
from neuraltd.core.environments import baird

ARM, TWO_STATE, STAR = (f"neuraltd/{name}-v0" for name in ("OctopusArm", "TwoState", "BairdStar"))
NEAR = {"goal": (7.0, 0.45), "max_steps": 8}


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize(
    ("name", "options"), [(ARM, {}), (ARM, {"actions": "discrete"}), (TWO_STATE, {}), (STAR, {})]
)
def test_gymnasiums_checks_pass(name, options):
    check_env(gym.make(name, **options).unwrapped)


def test_touching_terminates_and_the_time_limit_truncates():
    env = gym.make(ARM, max_steps=2)
    env.reset()
    assert env.step(np.zeros(32))[1:4] == (-0.01, False, False)
    assert env.step(np.zeros(32))[1:4] == (-0.01, False, True)
    env.reset()
    env.step(np.zeros(32))
    env.unwrapped.goal = [4, 0]
    assert env.step(np.zeros(32))[1:4] == (10.0, True, False)


def episode_length(env):
    env.reset()
    action = 0 * env.action_space.sample()
    return next((n for n in range(1, 1300) if np.all(env.step(action)[3])), None)


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({}, 1000),
        ({"max_episode_steps": 1200}, 1200),
        ({"max_episode_steps": 5}, 5),
        ({"max_episode_steps": -1}, None),
        ({"max_steps": 1200}, 1200),
        ({"max_steps": 5}, 5),
        ({"max_steps": 5, "max_episode_steps": 7}, 5),
        ({"max_steps": 7, "max_episode_steps": 5}, 5),
    ],
)
def test_the_time_limit_is_the_one_asked_for(options, limit):
    single, native = gym.make(ARM, **options), gym.make_vec(ARM, 2, **options)
    for env in single, native, gym.make(single.spec), gym.make(STAR, **options):
        assert env.spec.max_episode_steps == episode_length(env) == limit
    assert episode_length(gym.make_vec(ARM, 1, vectorization_mode="sync", **options)) == limit


def test_the_registered_limits_are_those_of_the_plug_ins():
    for name in ARM, TWO_STATE:
        assert gym.spec(name).max_episode_steps == gym.make(name).unwrapped.compiled()[0].step_limit
    assert gym.spec(STAR).max_episode_steps == baird.baird.step_limit


def test_a_copy_of_the_arm_goes_on_alike():
    env, action = gym.make(ARM, actions="discrete", action_set=[7, 0]), 1
    env.reset()
    env.step(0)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = env.step(action)[0]
    for other in copies:
        np.testing.assert_array_equal(other.step(action)[0], expected)


def test_a_given_state_is_continued_exactly_from_any_kind_of_array():
    env, action = gym.make(ARM), np.arange(32) / 32
    env.reset()
    middle, last = env.step(action)[0], env.step(action)[0]
    for given in action.tolist(), action.astype(np.float32), np.repeat(action, 2)[::2]:
        np.testing.assert_array_equal(env.reset(options={"state": middle.tolist()})[0], middle)
        np.testing.assert_array_equal(env.step(given)[0], last)
    np.testing.assert_array_equal(env.reset()[0], arm.initial_state())


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_the_native_vector_equals_gymnasiums_loop(actions):
    native = gym.make_vec(ARM, 11, actions=actions, **NEAR)
    looped = gym.make_vec(ARM, 11, vectorization_mode="sync", actions=actions, **NEAR)
    assert type(native).__name__ == "OctopusArmVectorEnv"
    native.action_space.seed(0)
    np.testing.assert_array_equal(native.reset()[0], looped.reset()[0])
    endings = np.zeros(2)
    for step in range(40):
        action = native.action_space.sample()
        ours, theirs = native.step(action)[:4], looped.step(action)[:4]
        np.testing.assert_equal(ours, theirs)
        endings += np.sum(ours[2:], axis=1)
        if step == 20:
            states = [
                env.reset(options={"reset_mask": np.arange(11) < 4}) for env in (native, looped)
            ]
            np.testing.assert_array_equal(states[0][0], states[1][0])
    assert endings.all()


def test_rendering_shows_the_arm_where_it_is():
    env = gym.make(ARM, render_mode="rgb_array")
    env.reset()
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((480, 480, 3), np.uint8)
    assert picture[240, 340].tolist() == [1, 115, 178]  # (5, 0), on the arm
    assert picture[180, 320].tolist() == [213, 94, 0]  # (4, 3), the goal
    np.testing.assert_array_equal(
        gym.make_vec(ARM, 2, render_mode="rgb_array").render()[1], picture
    )


def test_the_two_state_model_is_the_papers():
    env = gym.make(TWO_STATE, max_steps=1)
    for state, action, expected in (1, 0, (2, 2)), (1, 1, (1, 1)), (2, 0, (1, 1)), (2, 1, (2, 2)):
        env.reset(options={"state": state})
        observation, reward, *ending, _ = env.step(action)
        assert (observation[0], reward, ending) == (*expected, [False, True])


def test_the_star_rewards_and_keeps_its_centre():
    env = gym.make(STAR, stay=0.5, max_steps=3000)
    env.reset(seed=0, options={"state": 0})
    states, rewards = zip(*(env.step(0)[:2] for _ in range(3000)), strict=True)
    in_centre = np.array(states)[:, baird.CENTRE]
    np.testing.assert_array_equal(rewards, [0, *in_centre[:-1]])
    assert in_centre.mean() == pytest.approx(2 / 3, abs=0.03)


def started(name, **options):
    env = gym.make(name, **options).unwrapped
    env.reset()
    return env


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda: gym.make(ARM, actions="six"), "actions"),
        (lambda: gym.make(ARM, goal=[1, 2, 3]), "goal"),
        (lambda: gym.make(ARM, max_steps=0), "max_steps"),
        (lambda: gym.make(ARM, action_set="six"), "action_set"),
        (lambda: gym.make(ARM, action_set=[0, 8]), "action_set"),
        (lambda: gym.make(ARM, action_set=[1, 1]), "action_set"),
        (lambda: gym.make(ARM, action_set=[]), "action_set"),
        (lambda: gym.make_vec(ARM, 2, max_episode_steps=0), "max_episode_steps"),
        (lambda: gym.make(STAR, stay=2), "stay"),
        (lambda: started(ARM).step(np.zeros(33)), "action"),
        (lambda: started(ARM).step(np.full(32, np.nan)), "action"),
        (lambda: started(ARM, actions="discrete").step(-1), "action"),
        (lambda: started(TWO_STATE).step(0.5), "action"),
        (lambda: started(ARM).reset(options={"state": [0]}), "state"),
        (lambda: started(ARM).reset(options={"stat": [0]}), "options"),
        (lambda: started(TWO_STATE).reset(options={"state": 0}), "state"),
        (lambda: gym.make_vec(ARM, 3).step(np.zeros((2, 32))), "actions"),
        (lambda: gym.make_vec(ARM, 3).reset(options={"state": np.zeros((2, 82))}), "state"),
    ],
)
def test_a_bad_argument_is_named(use, named):
    with pytest.raises(ValueError, match=named):
        use()
