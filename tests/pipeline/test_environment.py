"""envs/run, and the files that pin the environment."""

import runpy

import pytest
import yaml


@pytest.fixture
def launcher(root):
    return runpy.run_path(str(root / "envs/run"))


@pytest.mark.parametrize(
    ("system", "machine", "libc", "mac", "found"),
    [
        ("Linux", "x86_64", ("glibc", "2.36"), "", ""),
        ("Linux", "aarch64", ("glibc", "2.28"), "", ""),
        ("Darwin", "arm64", ("", ""), "14.0", ""),
        ("Darwin", "arm64", ("", ""), "13.6.1", "Darwin macOS 13.6.1 arm64"),
        ("Darwin", "x86_64", ("", ""), "15.1", "Darwin macOS 15.1 x86_64"),
        ("Linux", "x86_64", ("glibc", "2.9"), "", "Linux glibc 2.9 x86_64"),
        ("Linux", "x86_64", ("musl", "1.2"), "", "Linux musl 1.2 x86_64"),
        ("Windows", "AMD64", ("", ""), "", "Windows AMD64"),
    ],
)
def test_an_unsupported_platform_is_named(launcher, monkeypatch, system, machine, libc, mac, found):
    answers = {"system": system, "machine": machine, "libc_ver": libc, "mac_ver": (mac,)}
    for name, answer in answers.items():
        monkeypatch.setattr(f"platform.{name}", lambda answer=answer: answer)
    assert launcher["unsupported"]().partition("and this is ")[2] == found


def test_the_main_lock_needs_neither_jax_nor_a_browser(root):
    pins = (root / "envs/requirements.lock").read_text().splitlines()
    assert not [pin for pin in pins if pin.startswith(("jax", "playwright"))]


def test_the_jobs_environment_stands_alone_at_the_locked_versions(root):
    pins = yaml.safe_load((root / "envs/jobs.yaml").read_text())["dependencies"][-1]["pip"]
    assert pins and set(pins) <= set((root / "envs/requirements.lock").read_text().splitlines())
