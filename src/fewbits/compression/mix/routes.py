"""The model's one step, which encoder and decoder share: each byte takes the quickest good route.

Deep in a repeat the model coasts, and only follows the match. In noise it rests, and spends a flat
8 bits. Where a guess is trusted, it codes whether the guess hits. Every other byte, and every miss,
goes to the mixer. The route depends only on earlier bytes, so it costs nothing to signal.
"""

from fewbits.coding.coder import CERTAIN, Coder, code_bit
from fewbits.compression.mix.features import observe
from fewbits.compression.mix.guesses import chance_of_miss, make_guess, mark_guess
from fewbits.compression.mix.matches import aim_matches, follow_matches, rule_out
from fewbits.compression.mix.predictor import Predictor, aim, code_mixed
from fewbits.compression.mix.rests import pace
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64

COAST, REST, GUESS, MIX = range(4)
# How many of the bytes that it coasted past the model then looks back at.
_CATCH_UP = 256


@step
def next_route(predictor: Predictor) -> int:
    """How the next byte will be coded."""
    if predictor.matches.each[0].length >= predictor.coasting_length:
        return COAST
    if predictor.rest[0].left:
        return REST
    return GUESS if predictor.guesses.next[0].trusted else MIX


@kernel
def code_bytes(predictor: Predictor, coder: Coder, text: Array, start: int, chances: Array) -> None:
    """Code a byte of `text`, from `start` on, for each of `chances`, and put its chance there."""
    memory, matches, guesses = predictor.memory, predictor.matches, predictor.guesses
    match, aimed = matches.each[0], False
    for position in range(start, start + len(chances)):
        byte, chance, mixed_chance, unseen = int64(text[position]), 1.0, 0.0, 0
        route = next_route(predictor)
        if route == COAST:
            guess = int64(text[match.place])
            hit, chance = _code_hit(coder, byte == guess, CERTAIN // match.length)
            if hit:
                text[position], chances[position - start] = guess, chance
                match.place, match.length = match.place + 1, match.length + 1
                continue
            rule_out(matches, guess)
            route, unseen = MIX, min(match.length - predictor.coasting_length, _CATCH_UP)
        elif route == REST:
            byte, chance = _code_flat(coder, byte), 1 / 256
        elif route == GUESS:
            guess = guesses.next[0].byte
            hit, chance = _code_hit(coder, byte == guess, chance_of_miss(guesses))
            if hit:
                byte = guess
            else:
                rule_out(matches, guess)
                route = MIX
        if route == MIX:
            if not aimed:
                aim(predictor)
            byte, mixed_chance = code_mixed(predictor, coder, byte)
            chance *= mixed_chance
        text[position], chances[position - start] = byte, chance
        for end in range(position + 1 - unseen, position + 2):
            aim_matches(matches, int64(text[end - 1]))
            observe(memory, text, end)
        # The mixer will likely take the next byte too. What follows fills its wait for memory.
        aimed = route == MIX
        if aimed:
            aim(predictor)
        mark_guess(guesses, byte, mixed_chance)
        follow_matches(matches, text, position + 1)
        memory.seen[0].short_byte = matches.each[1].expected
        make_guess(guesses, memory.seen[0], match)
        pace(predictor.rest[0], chance, match.length >= match.order)


@step
def _code_hit(coder: Coder, hit: bool, miss_chance: int) -> tuple[bool, float]:
    missed = code_bit(coder, not hit, miss_chance)
    return not missed, (miss_chance if missed else CERTAIN - miss_chance) / CERTAIN


@step
def _code_flat(coder: Coder, byte: int) -> int:
    coded = 0
    for shift in range(7, -1, -1):
        coded += coded + code_bit(coder, byte >> shift & 1, CERTAIN // 2)
    return coded
