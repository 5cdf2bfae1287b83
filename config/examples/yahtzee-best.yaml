title: A Yahtzee in three rolls, choosing which face to keep
description: >
  Roll five dice. Twice, keep all the dice of one face and roll the rest again. Best play picks
  the face that gives the best chance of five of a kind.
setup: |
  hand = sorted(dice(5, 6))
  for throw in range(1, 3):
      face = choose(range(1, 7))
      kept = [die for die in hand if die == face]
      hand = sorted(kept + dice(5 - len(kept), 6))
questions:
  yahtzee: probability(hand[0] == hand[4])
maximize: yahtzee
