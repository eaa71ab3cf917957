import re


def test_each_equation_points_at_a_function_that_exists(root):
    page = (root / "docs/methods.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| `(\S+\.py)` \| (.*) \|$", page, re.MULTILINE)
    assert len(rows) > 30
    for file, names in rows:
        source = (root / "src/neuraltd" / file).read_text(encoding="utf-8")
        for name in re.findall(r"`(\w+)`", names):
            assert f"def {name}(" in source, (file, name)
