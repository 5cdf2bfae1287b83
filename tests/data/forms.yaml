methods of labels:
  params: {deck: [2H, 10S, KD]}
  setup: |
    card = d(deck)
    rank = card[:-1]
    value = int(rank) if rank.isdigit() else "JQK".index(rank) + 11
    shown = card.replace("10", "T").title()
    code = ord(card[-1]) + card.find("S") + card.endswith(("H", "D"))
  all: distribution(value, shown, code)
joined labels:
  setup: |
    flips = []
    word = "-".join(dice(2, ["a", "bc"]))
  turn: flips.append(d(["H", "T"]))
  until: '"HTH" in "".join(flips) or "".join(flips[-2:]) == "TT"'
  repeat: 4
  all: distribution(word, len(flips), "".join(flips).endswith("HH"))
the number of the turn:
  functions: |
    def is_late():
        return turn > 2
  setup: x = 0
  turn: x += turn * d(2) + 100 * is_late()
  repeat: 3
  all: distribution(x)
generators of lists:
  params: {n: 2}
  functions: |
    from itertools import combinations, groupby, pairwise, permutations, product
  setup: |
    xs = dice(3, 2)
    run = max(len(list(g)) for k, g in groupby(xs) if k > 0)
    ways = sum(sum(c) == xs[0] + 1 for c in product(range(3), repeat=n))
    for k, g in groupby(sorted(xs)):
        ways += 10 * k * len(list(g))
    first = 0
    for part in combinations(xs, n):
        if part[0] > 1:
            first = part[1]
            break
    for order in permutations(xs):
        first = (3 * first + order[0] - order[2]) % 101
    rows = [xs, [2, 1, d(2)]]
    same = sum(a == b for a, b in zip(*rows)) + 10 * max(sum(column) for column in zip(*rows))
  all: distribution(run, ways, first, same, sum(a < b for a, b in pairwise(xs)))
the library:
  functions: |
    from bisect import bisect, bisect_left
    from heapq import nlargest, nsmallest
    from itertools import accumulate, chain
    from statistics import mode
  setup: |
    xs = dice(3, 3)
    a = bisect(list(accumulate(xs)), 4) + 10 * bisect_left([1, 2], xs[0]) + 100 * mode(xs)
    b = nlargest(2, xs)[1] + 10 * sum(chain(nsmallest(1, xs), [*xs, 1])) + 1000 * max(2, *xs)
  all: distribution(a, b, math.perm(3, xs[0]) * Fraction(1, 2), Counter(xs).total())
functions that call themselves, raise or just end:
  functions: |
    def can_shut(total: int, tiles: list[int]) -> bool | None:
        if total == 0:
            return True
        for i in range(len(tiles)):
            if tiles[i] <= total and can_shut(total - tiles[i], tiles[i + 1:]):
                return True
        return False
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)
    def kind(n):
        if n > 2:
            return "high"
    def score(n):
        if n < 3:
            return 1
        elif n >= 3:
            return 5
  setup: |
    n = d(4)
    if n < 5:
        x = fib(n) + 10 * score(n)
    else:
        raise ValueError("no such face")
    low = kind(n) is None
    shut = can_shut(n + 2, [1, 2, 4][:d(3)])
  all: distribution(x, shut, low)
variables that only some paths assign:
  functions: |
    def worth(kind):
        if kind == "a":
            value = 1
        elif kind == "b":
            value = 10
        return value
  setup: |
    kind = d(["a", "b"])
    if kind == "a":
        name = "ant"
    elif kind == "b":
        name = "bee"
    x = worth(kind)
  turn: |
    if turns == 0 or d(2) == 1:
        bet = d(2)
    x += bet
  repeat: 2
  all: distribution(name, x)
numbers that vary among labels and None:
  functions: |
    def find(xs, wanted=None):
        if wanted is None:
            wanted = max(xs)
        for i, x in enumerate(xs):
            if x == wanted:
                return i
        return None
  setup: |
    xs = dice(2, 3)
    at = find(xs, 1)
    x = find(xs) + (10 if at is None else at + 1)
    result = sum(xs)
    if result > 4:
        result = "bust"
    shown = f"{xs[0]}-{xs[1]}"
  all: distribution(x, shown, result == "bust", result == 3)
a turn that ends early:
  setup: |
    x = 0
    seed = 0
    raw_damage = 0
  turn: |
    if d(2) == 1:
        x += 1
        return
    y = d(2)
    for i in range(2):
        if i == 0:
            continue
        if y == 2:
            return
        raw_damage += 1
    seed += y
  repeat: 2
  all: distribution(x, seed + 0, 1 * raw_damage)
params that the rules change:
  params: {gold: 3, deck: {a: 2, b: 1}, cards: [1, 2, 3], hero: {hp: 5, name: Al}, n: 2}
  functions: |
    def twice():
        n = 7
        return 2 * n
  setup: |
    shuffle(cards)
    last = "none"
    throws = n
  turn: |
    last = deal(1, deck)[0]
    gold -= cards.pop()
    hero["hp"] += twice() + n
  until: gold <= 0
  repeat: 2
  all: distribution(gold, last, hero["hp"], deck["a"], len(cards))
a tuple of numbers beside one that starts as None:
  setup: |
    last = None
    before = None
    x = 0
  turn: |
    move = d([m for m in [(0, 1), (1, 1), (2, 0)] if m != last])
    x += 10 * move[0] + (before == last) + 2 * (before == move)
    before = last
    last = move
  repeat: 3
  all: distribution(x)
