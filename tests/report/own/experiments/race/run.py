from typing import Literal

from neuraltd.settings import Discount, Rate, Section, ours, paper, tuned


class Settings(Section):
    discount: Discount = paper("the discount γ")
    step: Rate = tuned("the step size α_v")
    spare: Rate = tuned("a control's step size")
    bias: Rate = ours("what the paper leaves open")
    start: Literal["cold", "warm"] = ours("how a run starts")
