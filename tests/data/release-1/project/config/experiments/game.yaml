title: A short walk
params: {sides: 4}
setup: |
  step = 0
turn: |
  step += d(sides)
repeat: 3
questions:
  far: probability(step > 7)
  steps: distribution(step)
seeds: [1]
trials: 200
keep_walks: 3
