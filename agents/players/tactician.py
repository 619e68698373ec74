"""The bot `tactician`: rules of thumb that mind the score and use all six jokers. Its play is frozen."""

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
    """Play against the rival: the other seat that would lead if everyone banked now."""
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
    return int(state.scores[seat]) + int(state.stakes[seat])


@inlined
def _can(state: State, action: int) -> bool:
    return state.legal >> action & 1 != 0


@inlined
def _last_round(state: State) -> bool:
    return state.round_number + 1 == state.rounds


@inlined
def _insured(state: State, seat: int) -> bool:
    return state.jokers[seat, CANCEL_JOKER] > 0 or state.jokers[seat, REROLL_JOKER] > 0


@inlined
def _should_bank(state: State, me: int, rival: int) -> bool:
    ways = BUST_WAYS[state.odds_seen]
    lead = _total(state, me) - _total(state, rival)
    loss = int(state.stakes[me]) * ways  # 36 times the points that the next roll is expected to cost
    if _last_round(state):
        if not is_in(state, rival):
            return lead > 0 or (lead == 0 and ways >= 14)
        if lead < 0:
            return False
    if _insured(state, me):
        return loss > 900
    if is_in(state, rival):
        # Sharing the rolls keeps a lead as it is, so a leader waits for the rival to leave first.
        rival_has_stayed = places_after(state, state.roller, rival) < places_after(state, state.roller, me)
        if lead > 0 and rival_has_stayed and not _insured(state, rival):
            return loss > 400
    rounds_left = int(state.rounds) - int(state.round_number)
    return loss > min(max(140 - 8 * lead // rounds_left, 70), 500)


@inlined
def _before_roll(state: State, me: int, rival: int) -> int:
    ways = BUST_WAYS[state.odds_seen]
    mine, theirs = int(state.stakes[me]), int(state.stakes[rival])
    lead = _total(state, me) - _total(state, rival)
    places = places_after(state, me, rival)
    last = _last_round(state)
    if _can(state, DOUBLE) and mine > theirs and (mine - theirs >= 14 or last):
        needed = not last or lead <= 0
        if needed and (ways <= 10 or last or _insured(state, me)):
            return DOUBLE
    if _can(state, aim(HALVE, places)) and halvable(state, rival) >= (12 if last else 20):
        return aim(HALVE, places)
    if _can(state, aim(EJECT, places)):
        safe_alone = is_in(state, me) and (ways == 0 or (ways <= 6 and _insured(state, me)))
        ends_the_chase = last and (state.scores[me] > _total(state, rival) or (ways == 0 and lead > 0))
        if safe_alone or ends_the_chase or (state.eject_forfeits and theirs >= 16):
            return aim(EJECT, places)
    return PASS


@inlined
def _after_roll(state: State, me: int, rival: int) -> int:
    total = int(state.low) + int(state.high)
    mine, theirs = int(state.stakes[me]), int(state.stakes[rival])
    last = _last_round(state)
    if busts(state.odds_seen, total):
        losing = last and state.scores[me] <= state.scores[rival]
        if not is_in(state, me) or not (losing or (mine >= 10 and mine >= theirs and not last)):
            return PASS
        if _can(state, REROLL_HIGH) and bust_faces(state.odds_seen, state.low) < bust_faces(
            state.odds_seen, state.high
        ):
            return REROLL_HIGH
        if _can(state, REROLL_LOW):
            return REROLL_LOW
        return CANCEL if _can(state, CANCEL) else PASS

    points = total * int(state.multiplier) if total % 2 == 0 else 0
    if is_in(state, me):
        if _can(state, TRIPLE) and not is_in(state, rival) and (total >= 6 or last):
            return TRIPLE
    elif is_in(state, rival):
        overtaking = last and _total(state, rival) + points >= state.scores[me]
        if _can(state, CANCEL) and points > 0 and (points >= 24 or overtaking):
            return CANCEL
        low_faces, high_faces = bust_faces(state.odds_seen, state.high), bust_faces(state.odds_seen, state.low)
        if _can(state, REROLL_LOW) and (overtaking or (theirs + points) * max(low_faces, high_faces) >= 80):
            return REROLL_HIGH if high_faces > low_faces else REROLL_LOW
    return PASS
