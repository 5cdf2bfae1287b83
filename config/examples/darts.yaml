title: Darts that measure pi
description: >
  A dart lands anywhere in a unit square. The quarter circle inside it has the area pi / 4, so four
  times the share of darts that land within 1 of the corner is an estimate of pi.
setup: |
  x, y = uniform(), uniform()
  reach = sqrt(x * x + y * y)
questions:
  inside: probability(reach < 1)
  pi_estimate: 4 * inside
  distance: distribution(reach)
formulas:
  inside: pi / 4
  pi_estimate: pi
  distance: reach * (pi / 2 - (2 * acos(1 / reach) if reach > 1 else 0))
