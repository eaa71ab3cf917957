from neuraltd.analysis.claims import above, claim
from neuraltd.analysis.declarations import LEE_ANDERSON
from neuraltd.analysis.statistics import mean

TITLE, PAPER = "A coin", LEE_ANDERSON


@claim("It pays.", statistic="mean win", threshold=above(5), reason="A stake.", floor=1, main=True)
def pays(data):
    return mean(data.won.mean("toss"), diverged=data.diverged)
