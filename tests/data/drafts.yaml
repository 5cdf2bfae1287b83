# Small games in everyday Python. Each must mean what `exec` makes of it.
keys:
  setup: |
    xs = dice(3, 3)
    worth = {1: 5, 2: 5, 3: 1}
    most = max(xs, key=xs.count)
    cheap = min(xs, key=lambda x: (worth[x], -x))
    order = sorted(xs, key=worth.get, reverse=True)
    xs.sort(key=lambda x: x % 2)
    big = max([x for x in xs if x > 2], default=0) + next((x for x in xs if x < 3), 7)
    beats = (xs > [2, 1], (most, cheap) <= (2, 2), max(xs, order)[1])
  all: distribution(most, cheap, order[0], order[1], xs[0], xs[2], big, beats[0], beats[1], beats[2])
sets:
  setup: |
    seen = set()
    straights = 0
  turn: |
    faces = {d(3), d(3)}
    seen |= faces - {3}
    if 1 in seen and turns == 1:
        seen.discard(2)
        seen.add(7)
    straights += {1, 2} <= faces
  repeat: 2
  all: distribution(len(seen), sum(seen), straights, seen == {7, 1})
counters:
  functions: |
    def score(hand):
        counts = Counter(hand)
        if sorted(counts.values()) == [1, 2]:
            return max(counts, key=counts.get)
        total = 0
        for face, n in counts.items():
            total += face * n * n
        return total + counts[1]
  setup: |
    points = score(dice(3, 3))
  all: distribution(points)
war:
  setup: |
    deck = [1, 1, 2, 3, 3]
    shuffle(deck)
    wins = 0
  turn: |
    mine, yours = deck.pop(), deck.pop()
    wins += mine > yours
  repeat: 2
  all: distribution(wins, len(deck), sum(deck))
reshuffle:
  functions: |
    def take():
        global deck, discard
        if not deck:
            deck, discard = discard, []
            random.shuffle(deck)
        return deck.pop()
  setup: |
    deck = ["gold", "rock", "rock"]
    random.shuffle(deck)
    discard = []
    gold = 0
  turn: |
    hand = [take() for _ in range(2)]
    gold += hand.count("gold")
    discard.extend(hand)
    if "gold" in hand and turns == 0:
        discard.append("gold")
  repeat: 3
  all: distribution(gold, len(deck), discard.count("gold"))
hands:
  setup: |
    deck = list(range(5))
    shuffle(deck)
    mine = [deck.pop() for _ in range(2)]
    yours = [deck.pop(0) for _ in range(2)]
  all: distribution(max(mine) > max(yours), mine[0], sum(deck))
peeking:
  setup: |
    deck = [1, 2, 3, 4]
    shuffle(deck)
    hand = deck[:1]
    del deck[:1]
  turn: |
    if deck[0] > hand[-1]:
        hand.append(deck.pop(0))
    else:
        deck.append(deck.pop(0))
  repeat: 2
  all: distribution(len(hand), hand[-1], deck[0])
survivors:
  setup: |
    pool = dice(3, 2)
    history = []
  turn: |
    pool = [d(2) for die in pool if die > 1]
    history.append(len(pool))
  until: not pool or turns == 3
  all: distribution(turns, sum(history), len(pool))
procedures:
  functions: |
    def hit(pools, who, amount=1):
        if pools[who] == 0:
            return
        pools[who] -= min(amount, pools[who])
    def spend(purse, price):
        purse["gold"] -= price
        return purse["gold"] > 0
    def bonus():
        global score
        score += 10
        return level
    def is_out(pools):
        for pool in pools:
            if pool == 0:
                return True
        return False
    def weight(pools):
        total = 0
        for pool in pools:
            if pool > 1:
                total += pool
        return total
  setup: |
    def double(x):
        return 2 * x
    hp = [2, 3]
    purse = {"gold": 3, "gems": 0}
    score: int = 0
    level = 2
  turn: |
    hit(hp, randint(0, 1), amount=double(randrange(1, 3)) - 1)
    if spend(purse, choice([1, 2])):
        score += score + bonus()
    assert score >= 0, "never negative"
  until: is_out(hp)
  repeat: 2
  all: distribution(weight(hp), score, purse["gold"], turns)
else_and_none:
  setup: |
    winner = None
    for name in ["ann", "bob"]:
        if choices([0, 1], weights=[2, 1])[0]:
            winner = name
            break
    else:
        winner = None if d(2) == 1 else "house"
    n = 0
    while n < 2:
        n += 1
        if d(2) == 1:
            break
    else:
        n = 9
    total = roll(f"{n % 2 + 1}d2") + sum(sample([1, 2, 4], 2), 10)
  all: distribution(winner is None, winner == "bob", 1 if winner else 0, n, total)
duel:
  functions: |
    def attack(attacker, defender):
        if d(2) + attacker["skill"] > defender["armour"]:
            defender["hp"] -= roll(attacker["blow"])
  setup: |
    hero = {"name": "hero", "hp": 3, "skill": 1, "armour": 2, "blow": "1d2"}
    orc = {"name": "orc", "hp": d(2), "skill": 0, "armour": 2, "blow": "2d1"}
  turn: |
    first, second = (hero, orc) if turns % 2 == 0 else (orc, hero)
    attack(first, second)
  until: hero["hp"] <= 0 or orc["hp"] <= 0
  repeat: 4
  all: distribution(hero["hp"], orc["hp"], turns)
numbers_only:
  setup: |
    ann = {"hp": 3, "power": 1}
    bob = {"hp": 2, "power": 2}
    attacker, defender = ann, bob
  turn: |
    defender["hp"] -= attacker["power"] * (d(2) - 1)
    attacker, defender = defender, attacker
  repeat: 3
  all: distribution(ann["hp"], bob["hp"], sum(attacker.values()))
focus_fire:
  params:
    bestiary: {rat: {name: rat, hp: 1, bite: 1}, wolf: {name: wolf, hp: 2, bite: 2, pack: true}}
    goblin: {name: goblin, hp: 2, bite: 1}
  setup: |
    party = [{"name": "knight", "hp": 3}, {"name": "mage", "hp": 2}]
    foes = [dict(goblin) for _ in range(2)]
    foes.append(bestiary["rat"].copy())
    packs = sum(beast.get("pack", False) for beast in bestiary.values())
  turn: |
    target = min(foes, key=lambda foe: foe["hp"])
    target["hp"] -= d(2)
    foes = [foe for foe in foes if foe["hp"] > 0]
    for foe in foes[:1]:
        victim = choice([hero for hero in party if hero["hp"] > 0])
        victim["hp"] -= foe["bite"]
    party.sort(key=lambda hero: -hero["hp"])
  until: not foes
  repeat: 3
  all: distribution(len(foes), party[0]["name"], sum(hero["hp"] for hero in party), packs)
waves:
  params:
    bestiary: [{name: rat, hp: 1, blow: "1"}, {name: wolf, hp: 2, blow: 1d2}]
    start: {hp: 9, title: squire}
  functions: |
    def spawn(level):
        foe = dict(choice(bestiary))
        foe["hp"] += level
        return foe
  setup: |
    me = start
    foe = spawn(0)
    slain = 0
  turn: |
    foe["hp"] -= 1
    if foe["hp"] <= 0:
        slain += 1
        foe = spawn(slain)
    else:
        me["hp"] -= roll(foe["blow"])
  repeat: 3
  all: distribution(slain, foe["name"], foe["hp"], me["hp"])
cards_as_tuples:
  setup: |
    deck = [(rank, suit) for rank in range(1, 3) for suit in "hs"] + [(3, "h")]
    shuffle(deck)
    hand = [deck.pop() for _ in range(2)]
    flush = len({suit for rank, suit in hand}) == 1
    top, suit = max(hand)
    low = sorted(hand)[0][1]
  all: distribution(flush, top, suit, low, (1, "h") in hand, len(set(hand)))
cards_as_records:
  setup: |
    deck = []
    for cost in range(3):
        for kind in ["land", "spell"][:cost + 1]:
            deck.append({"kind": kind, "cost": cost})
    hand = draw(2, deck)
    played = 0
  turn: |
    playable = [card for card in hand if card["cost"] <= turns + 1]
    if playable:
        best = max(playable, key=lambda card: (card["cost"], card["kind"]))
        hand.remove(best)
        played += best["cost"]
  repeat: 2
  all: distribution(played, len(hand), any(card["kind"] == "land" for card in hand))
dominoes:
  setup: |
    tiles = [(a, b) for a in range(3) for b in range(a, 3)]
    hand = sample(tiles, 2)
    doubles = sum(1 for a, b in hand if a == b)
    heaviest = max(hand, key=sum)
  all: distribution(doubles, heaviest[0], hand.count((0, 1)))
grid:
  setup: |
    board = [[0] * 2 for _ in range(2)]
  turn: |
    board[d(2) - 1][d(2) - 1] += 1
    for row in board:
        if sum(row) > 1:
            row[0] = 0
  until: any(all(row) for row in board)
  repeat: 3
  all: distribution(board[0][0], board[1][1], max(max(row) for row in board))
players:
  functions: |
    def take(player):
        player["hand"] += deal(1, player["deck"])
    def result(hand):
        if "ace" in hand:
            return len(hand), "win"
        return 0, "loss"
  setup: |
    players = [{"deck": {"ace": 1, "dud": 2}, "hand": [], "score": 0} for _ in range(2)]
    word = "loss"
  turn: |
    player = players[turns % 2]
    take(player)
    points, word = result(player["hand"])
    player["score"] += points
    if points:
        player["hand"] = []
  repeat: 4
  all: distribution(players[0]["score"], players[1]["score"], word, len(players[0]["hand"]))
initiative:
  setup: |
    units = {"elf": {"hp": 2, "side": "us"}, "orc": {"hp": 2, "side": "them"}}
    order = sorted([(d(2), name) for name in units], reverse=True)
    best = None
    for _, name in order:
        units[name]["hp"] += d(2)
        if best is None or units[name]["hp"] > best["hp"]:
            best = units[name]
    hands = [dice(2, 2) for _ in range(2)]
    hands[0].append(hands[1].pop())
    hands[0], hands[1] = hands[1], hands[0]
  all: distribution(order[0][1], best["side"], best["hp"], sum(hands[1]), len(hands[0]))
tables_that_gain_keys:
  functions: |
    def best_count(faces):
        counts = {}
        for face in faces:
            counts[face] = counts.get(face, 0) + 1
        return max(n * face for face, n in counts.items())
  setup: |
    owned = defaultdict(int)
    prices = dict(cat=1, dog=2)
    score = 0
  turn: |
    owned[choice(list(prices))] += 1
    score += best_count(dice(2, 2))
  until: '"dog" in owned'
  repeat: 2
  all: distribution(score, len(owned), sum(owned.values()), max(owned, key=owned.get))
labels_as_text:
  setup: |
    deck = [rank + suit for rank in "AK" for suit in "sh"]
    one, two = sample(deck, 2)
    last = ""
  turn: |
    last = (last + choice("HT"))[-2:]
  until: last.endswith("HT")
  repeat: 3
  all: distribution(one[0] == two[0], two == "Ks", "H" in last, len(last), turns)
bag_of_chips:
  setup: |
    bag = [{"colour": "white", "value": value} for value in (1, 1, 2)]
    bag += [{"colour": "green", "value": 1}]
    pot = []
    while sum(chip["value"] for chip in pot if chip["colour"] == "white") < 2:
        pot.append(bag.pop(randrange(len(bag))))
    tiles = sample(range(4), 3)
    pairs = [(a, b) for a in range(4) for b in range(a) if a in tiles and b in tiles]
  all: distribution(len(pot), pot[-1]["value"], max(pairs)[1])
pairs:
  setup: |
    from itertools import combinations, product
    hand = dice(3, 3)
    first, *rest = hand
    face, copies = Counter(hand).most_common(1)[0]
    fours = sum(a + b == 4 for a, b in combinations(hand, 2))
    wins = len([1 for a, b in product(hand, rest) if a > b])
    camels = dict(zip(["red", "blue", "green"], [first, rest[0], 2]))
    second = sorted(camels.items(), key=lambda pair: -pair[1])[1][0]
    last, behind = min(camels.items(), key=lambda pair: (pair[1], pair[0]))
    score = sum(map(lambda x: x * x, filter(lambda x: x > 1, hand)))
    for name, place in sorted(camels.items())[:2]:
        score = 2 * score + place
  all: distribution(face, copies, fours, wins, second, last, behind, score)
tuples not yet seen:
  setup: |
    seen = []
  turn: |
    spot = d([(row, side) for row in [1, 2] for side in ["left", "right"]])
    if spot not in seen:
        seen.append(spot)
  repeat: 3
  all: distribution(len(seen), seen[-1][1])
rows of a param:
  params:
    hexes: [[2, wheat], [3, ore], [2, ore]]
  setup: |
    hand = {"wheat": 0, "ore": 0}
  turn: |
    number = d(3)
    for token, resource in hexes:
        if token == number:
            hand[resource] += 1
  repeat: 2
  all: distribution(hand["wheat"], hand["ore"], hexes[0][0])
numbers among labels in a param:
  params:
    modifiers: [0, -1, 10, miss]
  setup: |
    deck = list(modifiers)
    shuffle(deck)
    dealt = 0
  turn: |
    card = deck.pop()
    if card != "miss" and card < 9:
        dealt += max(0, 3 + card)
    dealt += 100 * (card == 10) + (1000 if not card else 0)
  repeat: 2
  all: distribution(dealt, deck.count(0))
numbers among labels in the rules:
  setup: |
    worth = {"A": 11, 2: 2, "K": 10, 10: 10}
    deck = [2] * 2 + ["A", "K"]
    deck.append(10)
    hand = sample(deck, 2)
    by_table = sum(worth[card] for card in hand) + worth[2]
    by_test = sum(card if isinstance(card, int) else 1 for card in hand)
    face = choice([1, 2, "star"])
    low = face in (1, "star")
  all: distribution(by_table, by_test, low, 2 in hand, int(max(c for c in deck if c in (2, 10))))
match:
  setup: |
    a, b = d(4), d(2)
    match a + d(2):
        case 2 | 3 if b == 1:
            word = "low"
        case 4:
            word = "four"
        case _:
            word = "high"
    score = 0
    match word, b:
        case ("low", _) | (_, 2):
            score = 1
        case "four", 1:
            score = 2
  all: distribution(word, score)
loops over combinations:
  setup: |
    from itertools import combinations, product
    cards = dice(3, 3)
    order = pairs = 0
    for size in range(1, 3):
        for part in combinations(cards, size):
            order = 2 * order + sum(part) + part[0]
    for a, b in combinations(cards, 2):
        if a == b:
            continue
        for x, y in product(cards, [1, 2]):
            pairs += a * x - b * y
  all: distribution(order, pairs)
a number or None:
  setup: |
    point = None
    first = None
    made = 0
  turn: |
    number = d(3) - 1
    if point is None:
        point = number
    elif number == point:
        made += point + 1
        point = None
    if not first and point == 0:
        first = turns
  repeat: 3
  all: distribution(made, point == first, point != 0, -1 if first is None else first)
a list that is tested before anything is put in it:
  setup: |
    cards = []
    words = []
  turn: |
    card = d([(1, "hearts"), (2, "spades")])
    if not any(suit == card[1] for rank, suit in cards):
        cards.append(card)
    if not words or words[-1].startswith("h"):
        words.append(card[1])
  repeat: 3
  all: distribution(len(cards), len(words))
a question reads a variable of the turn:
  turn: |
    throw = d(3)
    kind = "high" if throw > 1 else "low"
    is_odd = throw % 2 == 1
  repeat: 2
  all: distribution(throw, kind, is_odd)
constants beside the defs, and labels made of numbers:
  functions: |
    LEVELS = ["fail", "pass"]
    TOP = 3
    def level(n):
        return LEVELS[n == TOP]
  setup: |
    from statistics import mean, median
    n = d(TOP)
    said = f"{level(n)} by {n - 2}" + str(n > 1) if n < 3 else ""
    is_said = bool(said)
    xs = dice(n, 2) + [5]
    middle = int(4 * median(xs)) + round(12 * mean(xs))
  all: distribution(said, is_said, middle)
functions that call themselves last:
  functions: |
    def ace(sides, left=2):
        r = d(sides)
        return r + ace(sides, left - 1) if r == sides and left else r
    def burst(left):
        total = d(2)
        if total == 2 and left:
            total += burst(left=left - 1)
        return total
    def euclid(a, b):
        if b == 0:
            return a
        return euclid(b, a % b)
    def chain(n):
        if n == 0:
            return []
        return [n] + chain(n - 1)
  setup: |
    x = euclid(ace(2), 6)
    y = chain(burst(1))[-1] + len(chain(x))
  all: distribution(x, y)
a table that loses keys:
  params: {box: {gold: 1, tin: 2, lead: 1}}
  setup: |
    left = dict(box)
    won = 0
  turn: |
    prize = d(left)
    left[prize] -= 1
    if left[prize] == 0:
        del left[prize]
    won += left.pop("gold", 3) if prize == "lead" else len(left)
  repeat: 2
  all: distribution(won, len(left), "tin" in left, sum(left.values()))
tables made from tables, and assignments in tests:
  params: {orc: {hp: 3, name: orc}}
  setup: |
    a = {**orc, "fled": False}
    b = dict(orc, hp=d(2))
    if (blow := d(3)) > 1:
        a.update(hp=a["hp"] - blow, fled=a["hp"] > 2)
    while (b_hp := b["hp"]) and d(2) == 1:
        b.update({"hp": b_hp - 1})
    seen = {}
    seen.setdefault(blow, 1)
    seen.setdefault(2, 5)
  all: distribution(a["hp"], a["fled"], b["hp"], seen[2])
a question goes through two tables that change:
  setup: |
    a = {"men": 2, "hit": 1}
    b = {"men": 3, "hit": 2}
  turn: |
    a["men"] -= d(2) - 1
    b["men"] -= d(2)
  until: any(u["men"] <= 0 for u in (a, b))
  all: distribution(max(u["men"] for u in [a, b]), sum(u["men"] * u["hit"] for u in (a, b)))
a question reads a set and a list of the turn:
  setup: |
    foes = [{"side": "a", "hp": 1}, {"side": "b", "hp": 1}]
    bag = {n: 1 for n in range(2)} | {1: 2, 5: 1}
  turn: |
    choice(foes)["hp"] -= 1
    sides = {foe["side"] for foe in foes if foe["hp"] > 0}
    thrown = dice(turns + 1, bag)
  repeat: 2
  all: distribution("a" in sides, sum(thrown))
combinations in a comprehension:
  functions: |
    from itertools import combinations
    def score(part):
        return sum(part) % 4, part[0]
  setup: |
    cards = dice(3, 3)
    fours = sum(sum(part) == 4 for k in (2, 3) for part in combinations(cards, k))
    best, first = max(score(part) for part in combinations(cards, 2) if part[1] != 9)
    bonus = None
    if fours:
        bonus = cards[0] - 1
  all: distribution(fours, best, first, bonus or 5)
lists from itertools:
  setup: |
    import itertools
    from itertools import combinations, permutations
    deck = list(itertools.product([1, 2], "ab"))
    rank, suit = choice(deck)
    xs = [d(2), 2, 3]
    pairs = list(combinations(xs, 2))
    for a, b in permutations(xs, 2):
        if a > b + rank - 1:
            break
        rank += a == 2
  all: distribution(rank, suit, pairs[1][0], len(pairs))
None from an expression:
  setup: |
    xs = dice(2, 3)
    at = next((i for i, x in enumerate(xs) if x == 3), None)
    low = min((x for x in xs if x > 1), default=None)
    rung = {1: 0, 2: 7}.get(xs[0])
    pair = xs[0] if xs[0] == xs[1] else None
    board = {}
    board[xs[0], 1] = "red"
  all: distribution(at == 0, at is None, low or 9, rung == 0, pair == 2, board.get((2, 1)) == "red")
a loop that is sure to run:
  setup: |
    kept = 0
    for attempt in range(2):
        throw = dice(2 - kept, 2)
        kept = min(1, throw.count(2))
        if throw == [2, 2]:
            break
    total = sum(throw)
  all: distribution(total, kept)
sorting pairs that are popped:
  setup: |
    hands = [dice(1, 3) for _ in range(2)]
    played = sorted((hand.pop(), p) for p, hand in enumerate(hands))
  all: distribution(played[0][0], played[0][1])
words, counters and spread arguments:
  functions: |
    def gap(a, b):
        return a - 2 * b
  setup: |
    word = choice("abba cab".upper().split())
    rack = dice(2, ["A", "B"])
    lacks = Counter(word) - Counter(rack)
    both = Counter(word) & Counter(rack)
    xs = [1, d(2), 2, 1]
    pair = xs[1:3]
    x = gap(*pair) + 10 * xs.index(1, 1) + 100 * xs.index(2, -2)
    apart = set(rack).isdisjoint(["A"]) or rack[0] in "AEIOU"
  all: distribution(sum(lacks.values()), list(lacks)[0], both["B"], x, apart)
a counter that changes, and a letter by its place:
  setup: |
    town = Counter(["X", "X", "Y"])
  turn: |
    town["XOY"[d(3) - 1]] -= 1
  repeat: 2
  all: distribution(len(town), town["X"], town["O"], sum(town.values()))
queues, columns and a named lambda:
  setup: |
    from collections import deque
    face, many = Counter(dice(3, 2)).most_common(1)[0]
    hand = draw(2, [(1, "a"), (2, "b"), (3, "a")])
    ranks, suits = zip(*hand)
    queue = deque([face, 5])
    queue.appendleft(many)
    twice = lambda x, y: 2 * x + y
    x = twice(queue.popleft(), queue.popleft())
  all: distribution(x, sum(ranks), suits[0])
dealing from a list:
  setup: |
    deck = [(rank, suit) for rank in (1, 2) for suit in "ab"]
    hands = [deal(1, deck) for _ in range(2)]
    seen = dict.fromkeys("ab", 0)
    seen[hands[0][0][1]] += 1
  all: distribution(seen["a"], hands[1][0][0], len(deck), sum(rank for rank, _ in deck))
slices that change:
  setup: |
    rows = [[1, 2, 3], [4]]
    xs = [5, 6, 7]
    at = d(4) - 2
    rows[1][:0] = rows[0][at:]
    del rows[0][at:]
    xs[at:1] = [8, 9]
  all: distribution(len(rows[0]), rows[1][0], len(xs), xs[1], xs[-2])
tuples made in a game:
  functions: |
    def step(at):
        return at[0] + d([-1, 1]), at[1]
  setup: |
    at = (0, 1)
    seen = {at}
    log = []
    last = None
    visits = {(x, 1): 0 for x in range(-2, 3)}
  turn: |
    at = step(at)
    seen.add(at)
    visits[at] += 1
    log.append((d(["b", "a"]), at))
    if last is not None:
        side, x = last
        log += [(side, (x, i)) for i, entry in enumerate(log) if entry[0] != side]
    last = (min(log)[0], max((x, y) for _, (x, y) in log)[0])
  repeat: 2
  all: distribution(len(seen), len(log), last[0], last[1], visits[0, 1], ("a", (1, 1)) in log)
None until the turn gives a list:
  setup: last = None
  turn: last = dice(d(2), 2)
  until: last and len(last) == 1
  repeat: 2
  all: distribution(sum(last))
an order of records that a throw decides:
  setup: |
    a = {"name": "Ann", "hp": 2}
    b = {"name": "Bo", "hp": 2}
    order = [a, b] if d(2) == 1 else [b, a]
  turn: order[turns]["hp"] -= d(2) * turns + 1
  repeat: 2
  all: distribution(a["hp"], b["hp"])
the letters of a param:
  params: {key: ABA}
  setup: right = sum(choice("AB") == k for k in key) + sum(a == b for a, b in zip(key, "AAA"))
  all: distribution(right)
records of numbers added each turn:
  setup: |
    bets = []
    last = None
  turn: |
    bet = {"point": d(2), "stake": 1}
    bets.append(bet)
    if last is not None:
        last["stake"] += bet["point"]
    last = bet
    for b in list(bets):
        if b["stake"] > 2:
            bets.remove(b)
  repeat: 3
  all: distribution(len(bets), sum(b["stake"] * b["point"] for b in bets))
lists added each turn:
  setup: rows = []
  turn: |
    rows.append(dice(d(2), 2))
    rows[0].append(len(rows))
    if sum(rows[-1]) == 4:
        rows.pop(0)
  repeat: 2
  all: distribution(len(rows), sum(sum(r) for r in rows), max([len(r) for r in rows], default=0))
as many lists as a throw:
  setup: x = sum(max(r) for r in [dice(2, 2) for _ in range(d(2))])
  all: distribution(x)
a record in a list:
  setup: |
    cards = [{"r": 1, "s": "a"}, {"r": 2, "s": "b"}]
    c = {"r": d(2), "s": d(["a", "b"])}
    x = c in cards
    y = cards.count(c) + (cards.index(c) if x else 5)
  all: distribution(x, y)
a table that starts with keys and gains others:
  setup: 'bag = {"gold": 1}'
  turn: |
    k = d(["gold", "gem", "ore"])
    bag[k] = bag.get(k, 0) + 1
  repeat: 2
  all: distribution(len(bag), bag["gold"], bag.get("gem", 0))
setdefault of a list:
  setup: by = {}
  turn: by.setdefault(d(["a", "b"]), []).append(d(2))
  repeat: 2
  all: distribution(len(by), sum(sum(v) for v in by.values()))
a Counter that is updated:
  setup: c = Counter([1, 1])
  turn: |
    c.update(dice(2, 2))
    c += Counter([2])
  repeat: 2
  all: distribution(c[1], c[2], len(c))
tables over a list that varies:
  setup: |
    xs = dice(3, 3)
    t = {x: xs.count(x) for x in set(xs)}
    u = {x: [y for y in xs if y >= x] for x in xs}
    a = max(t.values()) + 10 * sum(len(v) for v in u.values())
  all: distribution(a)
a table with drawn keys:
  setup: |
    t = {d(2): 1, d(2): 5}
    u = {k: v for k, v in t.items() if v > 1}
    a = sum(t.values()) + len(u)
  all: distribution(a)
numbers and labels as the keys of a param:
  params: {deck: {1: 2, 2: 1, J: 1}}
  setup: |
    c = d(deck)
    x = 10 if c == "J" else c
  all: distribution(x)
a length that changes by assignment:
  setup: xs = [1, 2]
  turn: |
    ys = [x for x in xs if d(2) == 1]
    xs = ys + dice(d(2), 2)
  repeat: 2
  all: distribution(len(xs))
a list that gains many items each turn:
  setup: xs = []
  turn: xs.extend([d(2)] * 40)
  repeat: 3
  all: distribution(sum(xs))
a list returned in a tuple:
  functions: |
    def lose(side, hits):
        return sorted(side)[hits:], hits
  setup: side = ["b", "a", "c"]
  turn: side, lost = lose(side, d(2) - 1)
  repeat: 2
  all: distribution(len(side), side[0], side[-1])
room that is asserted:
  setup: |
    xs = [1]
    assert len(xs) <= 100
  turn: xs = xs + xs * d(2)
  repeat: 4
  all: distribution(len(xs))
a table made anew from itself:
  setup: 'fx = {}'
  turn: |
    fx[d(2)] = 2
    fx = {k: v - 1 for k, v in fx.items() if v > 1}
  repeat: 2
  all: distribution(len(fx), sum(fx.values()))
a list as a key:
  setup: |
    pay = {(1, 1): 5, (1, 2): 2}
    x = pay.get(tuple(sorted(dice(2, 2))), 0)
  all: distribution(x)
tables from pairs:
  setup: |
    t = dict(zip(draw(2, ["a", "b", "c"]), dice(2, 2)))
    u = dict([(1, d(2)), (2, 3)])
    w = dict(enumerate(dice(2, 2)))
  all: distribution(t.get("a", 0), u[1], w[1])
a Counter of a table:
  setup: |
    need = Counter({"a": 2})
    have = Counter(d(["a", "b"]) for _ in range(3))
    ok = all(have[k] >= n for k, n in need.items())
    lack = need - have
  all: distribution(ok, sum(lack.values()), have.total())
tables that gain keys and are merged:
  setup: |
    a = {}
    a[d(2)] = 1
    b = {**a, 3: 2}
    c = a | {2: 5}
  all: distribution(len(b), sum(c.values()))
None among the numbers of a list:
  setup: xs = [None] * 2
  turn: xs[d(2) - 1] = d(2)
  repeat: 2
  all: distribution(xs.count(None), sum(x for x in xs if x))
a label among the numbers of a list:
  setup: card = [1, 2, d(2)]
  turn: |
    n = d(2)
    if n in card:
        card[card.index(n)] = "X"
  repeat: 2
  all: distribution(card.count("X"), sum(x for x in card if x != "X"))
a field that is a number or None:
  setup: 'p = {"name": "a", "point": 1, "n": 0}'
  turn: |
    if p["point"] is None:
        p["point"] = d(2)
    else:
        p["n"] += p["point"]
        p["point"] = None
  repeat: 3
  all: distribution(p["n"])
a default or a key that is a number or a label:
  params: {bag: [1, 0, skull]}
  setup: |
    token = choice(bag)
    x = 2 + {"skull": -999}.get(token, token)
    deck = {n: 1 for n in range(2)}
    deck["x2"] = 1
    card = deal(1, deck)[0]
    x += 100 if card == "x2" else card
  all: distribution(x)
a class:
  functions: |
    class Unit:
        def __init__(self, name, hp=2):
            self.name = name
            self.hp = hp
            self.scars = []
            self.hit(d(2) - 1)
        def hit(self, n):
            self.hp -= n
            self.scars.append(n)
            return self.hp
        @property
        def alive(self):
            return self.hp > 0
  setup: |
    twins = [Unit("a"), Unit("a")]
    first, x = twins[0], 0
  turn: |
    unit = choice(twins)
    x += unit.hp + unit.hit(1)
    if not unit.alive:
        twins.remove(unit)
  repeat: 2
  all: distribution(x, first.alive, first in twins, sum(first.scars), len(twins))
a class with the methods of a list:
  functions: |
    from dataclasses import dataclass, field
    @dataclass
    class Card:
        rank: int
        suit: str = "s"
    @dataclass
    class Deck:
        cards: list = field(default_factory=list)
        def add(self, card):
            self.cards.append(card)
        def shuffle(self):
            random.shuffle(self.cards)
        def pop(self):
            return self.cards.pop()
        def count(self):
            return len(self.cards)
  setup: |
    deck = Deck()
    for rank in [1, 2, 2]:
        deck.add(Card(rank))
    deck.shuffle()
    pair = deck.pop() == deck.pop()
  all: distribution(pair, deck.count(), deck.cards[0].rank)
