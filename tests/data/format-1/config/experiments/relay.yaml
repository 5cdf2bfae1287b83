title: A relay
params:
  sides: 4
  slip: 1/8
  kit: {rope: 1, boots: 2}
functions: |
  def stride(sides):
      return roll("2d{sides}kh1")
setup: |
  legs = [0, 0]
  gear = d(kit)
  fell = False
turn: |
  legs[turns % 2] += stride(sides)
  fell = chance(slip)
repeat: 4
until: fell
questions:
  finish: probability(not fell)
  distance: mean(sum(legs), given=gear == "rope")
  lengths: distribution(turns, by=gear)
formulas:
  finish: (1 - slip) ** 4
sweep:
  sides: [6]
seeds: [1, 2]
trials: [20, 60]
keep_walks: 4
