"""The bot `tactician`: rules of thumb that mind the score and use all six jokers. Its play never changes.

The bot plays against one rival: the other seat that would lead if everyone banked now. `me` is the seat to act.
A chance of busting is counted in ways out of 36, so 36 times an expected number of points is a whole number.
"""

from twod_env.core import (
    BANK,
    BEFORE_ROLL,
    BUST_WAYS,
    CANCEL,
    CANCEL_JOKER,
    DOUBLE,
    EJECT,
    EXIT,
    HALVE,
    PASS,
    REROLL_HIGH,
    REROLL_JOKER,
    REROLL_LOW,
    TRIPLE,
    State,
    aim,
    bust_faces,
    busts,
    halvable,
    inlined,
    is_in,
    places_after,
    seat_after,
    subroutine,
)


@subroutine
def tactician_action(state: State) -> int:
    """The bot's action for the seat to act."""
    me = int(state.polled)
    rival = seat_after(state, me, 1)
    for places in range(2, state.num_players):
        seat = seat_after(state, me, places)
        if _total(state, seat) > _total(state, rival):
            rival = seat
    if state.phase == EXIT:
        return BANK if _should_bank(state, me, rival) else PASS
    if state.phase == BEFORE_ROLL:
        return _before_roll(state, me, rival)
    return _after_roll(state, me, rival)


@inlined
def _total(state: State, seat: int) -> int:
    """The seat's score if it banked now."""
    return int(state.scores[seat]) + int(state.stakes[seat])


@inlined
def _is_legal(state: State, action: int) -> bool:
    return (state.legal >> action) & 1 != 0


@inlined
def _is_last_round(state: State) -> bool:
    return state.round_number + 1 == state.rounds


@inlined
def _is_insured(state: State, seat: int) -> bool:
    """Whether the seat holds a joker that can undo a bust."""
    return state.jokers[seat, CANCEL_JOKER] > 0 or state.jokers[seat, REROLL_JOKER] > 0


@inlined
def _should_bank(state: State, me: int, rival: int) -> bool:
    bust_ways = BUST_WAYS[state.odds_seen]
    lead = _total(state, me) - _total(state, rival)
    risk = int(state.stakes[me]) * bust_ways  # 36 times the points that the next roll is expected to cost
    if _is_last_round(state):
        if not is_in(state, rival):
            return lead > 0 or (lead == 0 and bust_ways >= 14)
        if lead < 0:
            return False
    if _is_insured(state, me):
        return risk > 900
    if is_in(state, rival):
        # Sharing the rolls keeps a lead as it is, so a leader waits for the rival to leave first.
        rival_has_stayed = places_after(state, state.roller, rival) < places_after(state, state.roller, me)
        if lead > 0 and rival_has_stayed and not _is_insured(state, rival):
            return risk > 400

    # A leader takes less risk and a seat that is behind takes more, and more so as the rounds run out.
    rounds_left = int(state.rounds) - int(state.round_number)
    bearable_risk = 140 - 8 * lead // rounds_left
    return risk > min(max(bearable_risk, 70), 500)


@inlined
def _before_roll(state: State, me: int, rival: int) -> int:
    places = places_after(state, me, rival)
    halve_rival = aim(HALVE, places)
    eject_rival = aim(EJECT, places)
    if _is_legal(state, DOUBLE) and _should_double(state, me, rival):
        return DOUBLE
    if _is_legal(state, halve_rival) and _should_halve(state, rival):
        return halve_rival
    if _is_legal(state, eject_rival) and _should_eject(state, me, rival):
        return eject_rival
    return PASS


@inlined
def _should_double(state: State, me: int, rival: int) -> bool:
    gain = int(state.stakes[me]) - int(state.stakes[rival])
    if _is_last_round(state):
        is_leading = _total(state, me) > _total(state, rival)
        return gain > 0 and not is_leading
    return gain >= 14 and (BUST_WAYS[state.odds_seen] <= 10 or _is_insured(state, me))


@inlined
def _should_halve(state: State, rival: int) -> bool:
    least_points = 12 if _is_last_round(state) else 20
    return halvable(state, rival) >= least_points


@inlined
def _should_eject(state: State, me: int, rival: int) -> bool:
    bust_ways = BUST_WAYS[state.odds_seen]
    is_safe_roll = bust_ways == 0 or (bust_ways <= 6 and _is_insured(state, me))
    if is_in(state, me) and is_safe_roll:
        return True
    if _is_last_round(state):  # Ejecting the rival ends its chase.
        if state.scores[me] > _total(state, rival):
            return True
        if bust_ways == 0 and _total(state, me) > _total(state, rival):
            return True
    return state.eject_forfeits and int(state.stakes[rival]) >= 16


@inlined
def _after_roll(state: State, me: int, rival: int) -> int:
    dice_sum = int(state.low) + int(state.high)
    if busts(state.odds_seen, dice_sum):
        return _undo_bust(state) if _should_undo_bust(state, me, rival) else PASS
    if is_in(state, me):
        is_worth_tripling = dice_sum >= 6 or _is_last_round(state)
        if _is_legal(state, TRIPLE) and is_worth_tripling and not is_in(state, rival):
            return TRIPLE
    elif is_in(state, rival):
        return _spoil_roll(state, me, rival, dice_sum)
    return PASS


@inlined
def _should_undo_bust(state: State, me: int, rival: int) -> bool:
    if not is_in(state, me):
        return False
    if _is_last_round(state):
        return state.scores[me] <= state.scores[rival]
    stake = int(state.stakes[me])
    return stake >= 10 and stake >= int(state.stakes[rival])


@inlined
def _undo_bust(state: State) -> int:
    """Reroll the die that is less likely to bust again. Without a reroll, cancel."""
    if _is_legal(state, REROLL_HIGH):
        busts_rerolling_high = bust_faces(state.odds_seen, state.low)
        busts_rerolling_low = bust_faces(state.odds_seen, state.high)
        if busts_rerolling_high < busts_rerolling_low:
            return REROLL_HIGH
    if _is_legal(state, REROLL_LOW):
        return REROLL_LOW
    return CANCEL if _is_legal(state, CANCEL) else PASS


@inlined
def _spoil_roll(state: State, me: int, rival: int, dice_sum: int) -> int:
    """From out of the round, cancel a roll that pays the rival well, or reroll a die in the hope of a bust."""
    points = dice_sum * int(state.multiplier) if dice_sum % 2 == 0 else 0
    is_overtaken = _is_last_round(state) and _total(state, rival) + points >= state.scores[me]
    is_worth_cancelling = points > 0 and (points >= 24 or is_overtaken)
    if _is_legal(state, CANCEL) and is_worth_cancelling:
        return CANCEL
    if _is_legal(state, REROLL_LOW):
        busts_rerolling_low = bust_faces(state.odds_seen, state.high)
        busts_rerolling_high = bust_faces(state.odds_seen, state.low)
        rival_points = int(state.stakes[rival]) + points
        rival_risk = rival_points * max(busts_rerolling_low, busts_rerolling_high)  # 6 times its expected loss
        if is_overtaken or rival_risk >= 80:
            return REROLL_HIGH if busts_rerolling_high > busts_rerolling_low else REROLL_LOW
    return PASS
