title: Staking a share of the bank on a favourable coin
description: >
  A coin wins 60% of the time, and a gambler stakes the same share of the bank on each toss. The mean
  bank rises with the share, but the typical one grows fastest at Kelly's share, 20%, and shrinks
  from about 39% on.
params:
  share: 0.2
  tosses: 40
setup: |
  bank = float(1)
turn: |
  bank *= 1 + share if chance(60%) else 1 - share
repeat: tosses
questions:
  growth: mean(log(bank) / turns)
  typical: median(bank)
  behind: probability(bank < 1)
formulas:
  growth: 0.6 * log(1 + share) + 0.4 * log(1 - share)
sweep:
  share: {from: 0.1, to: 0.5, step: 0.1}
