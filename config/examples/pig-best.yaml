title: Solitaire Pig at its best, against holding at 20
description: >
  Roll a die as often as you like, adding each roll to the pot. A 1 loses the pot, and holding
  banks it. Best play reaches the goal in the fewest turns on average.
params:
  goal: 100
  hold: 0  # the pot at which to hold; 0 leaves it to best play
setup: |
  score = 0
turn: |
  pot = 0
  while score + pot < goal:
      die = d(6)
      if die == 1:
          pot = 0
          break
      pot += die
      if score + pot < goal and (pot >= hold if hold else choose(["roll", "hold"]) == "hold"):
          break
  score += pot
until: score >= goal
questions:
  length: mean(turns)
minimize: length
variants:
  best: {hold: 0}
  hold at 20: {hold: 20}
