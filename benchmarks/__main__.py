"""Print our speed against the JAX peers."""

import argparse
import os
import sys
from importlib import import_module
from importlib.util import find_spec

from benchmarks.harness import seconds_per_unit

TOPICS = ["two_state", "octopus", "newton"]
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def use_one_core(avx2: bool) -> None:
    """Must run before numpy, numba or JAX is imported: they choose threads and kernels then."""
    vectors = "--xla_cpu_max_isa=AVX2" if avx2 else "--xla_cpu_prefer_vector_width=512"
    os.environ.update(AVX2 if avx2 else {})
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        JAX_PLATFORMS="cpu",
        XLA_FLAGS=f"--xla_cpu_multi_thread_eigen=false {vectors}",
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=TOPICS, help="one topic instead of all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold both programs to AVX2")
    arguments = parser.parse_args()
    if find_spec("jax") is None:
        sys.exit("The peers need JAX: envs/run pip install -e '.[benchmark]'")
    use_one_core(arguments.avx2)
    print("| Work | Ours | JAX | Ratio | Difference | |\n|---|---|---|---|---|---|")
    for topic in [arguments.only] if arguments.only else TOPICS:
        for case in import_module(f"benchmarks.{topic}").comparisons():
            difference = case.difference()
            if not difference <= case.tolerance:
                sys.exit(f"{case.work}: ours and the peer differ by {difference:.1e}")
            ours, peer = seconds_per_unit(case, arguments.repeats)
            times = " | ".join(f"{1e6 * t:.4g} µs/{case.unit}" for t in (ours, peer))
            ratio = f"{peer / ours:.1f}×"
            print(f"| {case.work} | {times} | {ratio} | {difference:.0e} | {case.remark(ours)} |")


if __name__ == "__main__":
    main()
