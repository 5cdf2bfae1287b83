title: Blackjack from an endless shoe, hit or stand
description: |
  The dealer stands on every 17, and a natural pays no bonus. An ace counts 11 in a soft hand.
params:
  cards: [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11]
  thinks: true
functions: |
  def add(total, soft, card):
      total += card
      aces = soft + (card == 11)
      while total > 21 and aces > 0:
          total -= 10
          aces -= 1
      return [total, aces]
setup: |
  dealer = d(cards)
  total, soft = add(0, 0, d(cards))
  total, soft = add(total, soft, d(cards))
  while total < 21 and (choose(["stand", "hit"]) == "hit" if thinks else total < 17):
      total, soft = add(total, soft, d(cards))
  gain = -1
  if total <= 21:
      house, house_soft = add(0, 0, dealer)
      while house < 17:
          house, house_soft = add(house, house_soft, d(cards))
      gain = 1 if house > 21 or total > house else 0 if total == house else -1
questions:
  edge: mean(gain)
  bust: probability(total > 21)
maximize: edge
variants:
  best: {thinks: true}
  like the dealer: {thinks: false}
