"""The rules as a slow, literal script, to check the engine's shortcuts against.

`Oracle(rules).run()` yields the number of dice due, or a seat with its legal moves, and is sent the answer.
"""

from twod_env import JOKERS

CAP = 10**9


class Oracle:
    def __init__(self, rules):
        self.rules = rules
        self.n = rules.num_players
        self.scores = [0] * self.n
        self.jokers = [[] for _ in range(self.n)]

    def order(self, first):
        return [(first + k) % self.n for k in range(self.n)]

    def first_in(self, seat):
        return next((each for each in self.order(seat) if each in self.stakes), None)

    def leave(self, seat, keep=True):
        self.banked[seat] = self.stakes.pop(seat) * keep
        self.scores[seat] += self.banked[seat]

    def run(self):
        for number in range(self.rules.rounds):
            self.stakes = dict.fromkeys(range(self.n), 0)
            self.banked = {}
            self.roller = number % self.n
            yield from self.round()
            self.stakes = {}
            if not self.rules.carry_jokers:
                self.jokers = [[] for _ in range(self.n)]

    def round(self):
        seen = set()
        skip_exit = True
        while True:
            sealed = []
            for seat in [] if skip_exit else self.order(self.roller):
                if seat in self.stakes and (yield seat, {"pass", "bank"}) == "bank":
                    (sealed.append if self.rules.sealed_exits else self.leave)(seat)
            for seat in sealed:
                self.leave(seat)
            if self.stakes:
                self.roller = self.first_in(self.roller)
                yield from self.poll(self.before_roll)
            if not self.stakes:
                return
            self.dice = sorted((yield 2))
            self.multiplier = 1
            spent = yield from self.poll(self.after_roll)
            skip_exit = bool(spent) and self.rules.lock_exit_after_any_joker
            total = sum(self.dice)
            keeps = False
            if "cancel" in spent:
                pass
            elif total % 2 == 0:
                self.stakes = {s: min(stake + total * self.multiplier, CAP) for s, stake in self.stakes.items()}
                if self.dice[0] == self.dice[1] and JOKERS[self.dice[0] - 1] in self.rules.jokers:
                    self.jokers[self.roller].append(JOKERS[self.dice[0] - 1])
                keeps = self.rules.keep_dice_on_even
            elif total in seen:
                return
            else:
                seen.add(total)
            self.roller = self.first_in(self.roller + (not keeps))

    def before_roll(self, seat):
        yield from ["double"] * any(self.stakes.values())
        for places, target in list(enumerate(self.order(seat)))[1:]:
            if self.stakes.get(target) or (self.rules.halve_banked and self.banked.get(target)):
                yield f"halve{places}"
            if target in self.stakes:
                yield f"eject{places}"

    def after_roll(self, seat):
        yield from ["reroll_low", "cancel"]
        yield from ["reroll_high"] * (self.dice[0] != self.dice[1]) + ["triple"] * (sum(self.dice) % 2 == 0)

    def poll(self, window):
        seat = self.roller
        passes = 0
        spent = []
        while passes < self.n and self.stakes and "cancel" not in spent:
            moves = {move for move in window(seat) if move.startswith(tuple(self.jokers[seat]))}
            move = (yield seat, moves | {"pass"}) if moves else "pass"
            passes = passes + 1 if move == "pass" else 0
            if move != "pass":
                spent.append(next(joker for joker in JOKERS if move.startswith(joker)))
                self.jokers[seat].remove(spent[-1])
                yield from self.apply(seat, move)
            seat = (seat + 1) % self.n
        return spent

    def apply(self, seat, move):
        target = (seat + int(move[-1])) % self.n if move[-1].isdigit() else None
        if move.startswith("reroll"):
            self.dice = sorted([self.dice[move == "reroll_low"], *(yield 1)])
        elif move == "triple":
            self.multiplier = min(3 * self.multiplier, CAP)
        elif move == "double":
            self.stakes = {s: min(2 * stake, CAP) for s, stake in self.stakes.items()}
        elif move.startswith("eject"):
            self.leave(target, keep=not self.rules.eject_forfeits)
            self.roller = self.first_in(self.roller)
        elif move.startswith("halve") and target in self.stakes:
            self.stakes[target] //= 2
        elif move.startswith("halve"):
            self.scores[target] -= self.banked[target] - self.banked[target] // 2
            self.banked[target] //= 2
