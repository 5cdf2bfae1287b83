title: A walk in a cube with absorbing faces
params:
  n: 30
setup: |
  at = [n // 4, n // 2, n // 2]
turn: |
  at[d(3) - 1] += d([-1, 1])
until: min(at) == 0 or max(at) == n
questions:
  answer: probability(at[0] == n)
