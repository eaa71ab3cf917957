from pathlib import Path


def payout(heads):
    return heads * float(Path("data/stake.txt").read_text())
