title: Two heroes who focus their fire on two goblins
description: >
  Each round, both heroes strike the weakest goblin, and then each goblin that still stands
  strikes a hero at random. The fight ends when one side is down.
functions: |
  def alive(side):
      return [u for u in side if u["hp"] > 0]
  def strike(a, b, bonus=0):
      if d(20) + a["hit"] + bonus >= b["ac"]:
          b["hp"] = max(0, b["hp"] - roll(a["dmg"]))
setup: |
  heroes = [{"name": "Fighter", "hp": 6, "ac": 16, "hit": 5, "dmg": "1d6+1"},
            {"name": "Wizard", "hp": 3, "ac": 12, "hit": 4, "dmg": "1d4"}]
  goblins = [{"name": "Goblin", "hp": 3, "ac": 13, "hit": 4, "dmg": "1d4"} for _ in range(2)]
turn: |
  for h in alive(heroes):
      if alive(goblins):
          strike(h, min(alive(goblins), key=lambda g: g["hp"]), bonus=1)
  for g in alive(goblins):
      if alive(heroes):
          strike(g, random.choice(alive(heroes)))
until: not alive(heroes) or not alive(goblins)
questions:
  win: probability(len(alive(heroes)) > 0)
  fighter_hp: mean(heroes[0]["hp"])
