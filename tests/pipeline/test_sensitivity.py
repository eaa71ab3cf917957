from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from neuraltd.config.checked import checked
from neuraltd.config.studies import Study, balanced_sample, readings_of


@given(sizes=st.lists(st.integers(2, 4), min_size=4, max_size=6), count=st.integers(1, 12))
def test_a_sample_is_distinct_and_balanced(sizes, count):
    rows = balanced_sample(sizes, count)
    assert len(set(rows)) == count
    for column, size in zip(zip(*rows, strict=True), sizes, strict=True):
        counts = [Counter(column)[value] for value in range(size)]
        assert max(counts) - min(counts) <= 1


def test_designs():
    def rows(design):
        study = Study(experiment="", design=design, choices={"a": [1, 2], "b": [3, 4]})
        return [tuple(reading.values()) for reading in readings_of(study)]

    assert rows("all") == [(1, 3), (1, 4), (2, 3), (2, 4)]
    assert rows("one_at_a_time") == [(1, 3), (2, 3), (1, 4)]


def test_the_committed_studies_are_large_enough_for_verdicts(committed):
    config = checked(committed)
    judged = [name for name, study in config.studies.items() if study.seed is None]  # not tuning
    assert judged
    for name in judged:
        assert all(reading.settings.seeds >= 10 for reading in config.readings[name]), name
