LABEL = "My rule"


def mine(t, *, alpha):
    return alpha * t.delta * t.phi
