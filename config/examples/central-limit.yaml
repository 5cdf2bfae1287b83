title: The central limit theorem
description: >
  One waiting time is far from normal: it is lopsided, and never negative. The sum of n of them, less
  its mean and over its standard deviation, comes ever closer to the normal bell, in which 2.275% lie
  above 2 and half lie below 0.
params:
  n: 30
setup: |
  z = (sum(exponential(1) for _ in range(n)) - n) / sqrt(n)
questions:
  shape: distribution(z, bins=[k / 4 for k in range(-16, 25)])
  spread: std(z)
  above_two: probability(z > 2)
  below_mean: probability(z < 0)
formulas:
  spread: 1
  # The sum follows a gamma law, whatever n is.
  shape: >
    sqrt(n) * exp((n - 1) * log(n + z * sqrt(n)) - n - z * sqrt(n) - lgamma(n))
    if z > -sqrt(n) else 0
sweep:
  n: [1, 4, 30, 100]
