title: Blackjack with each hand as a list
params:
  cards: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]
functions: |
  def total(hand):
      soft = 1 in hand and sum(hand) <= 11
      return sum(hand) + 10 if soft else sum(hand)
setup: |
  up = d(cards)
  hand = dice(2, cards)
  done = False
  gain = 0
turn: |
  if total(hand) < 21 and choose(["hit", "stand"]) == "hit":
      hand.append(d(cards))
  else:
      done = True
      dealer = [up]
      while total(dealer) < 17:
          dealer.append(d(cards))
      me, them = total(hand), total(dealer)
      gain = -1 if me > 21 else 1 if them > 21 or me > them else 0 if me == them else -1
until: done
questions:
  edge: mean(gain)
maximize: edge
