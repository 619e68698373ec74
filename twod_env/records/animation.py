"""A replay as an animated GIF. Needs the `render` extra."""

from ..checks import InputError, need_extra
from ..render import picture_of
from .files import PathLike, replacing
from .replay import Replay
from .story import Narrator

MAX_FRAMES = 2000


def write_gif(replay: Replay, path: PathLike, seconds_per_move: float) -> None:
    if not 0.02 <= seconds_per_move <= 60:
        raise InputError(f"a move must take from 0.02 to 60 seconds, not {seconds_per_move}")
    if len(replay.moves) > MAX_FRAMES:
        raise InputError(f"the game has {len(replay.moves):,} moves, and a GIF holds at most {MAX_FRAMES:,}")
    need_extra("render", "pygame")
    images = need_extra("render", "PIL.Image")

    narrator = Narrator(replay.rules, replay.start, replay.names)
    scenes = [narrator.scene(), *(narrator.scene() for move in replay.moves if narrator.follow(move))]
    # One palette for all frames lets each store only what changed. It needs a frame with every colour in it.
    crowded = {**scenes[-1][0], "dice": [1, 2], "odds_seen": [7], "to_act": 0}
    palette = images.fromarray(picture_of(crowded, *scenes[-1][1:])).quantize(64, images.Quantize.MAXCOVERAGE)
    frames = (
        images.fromarray(picture_of(*scene)).quantize(palette=palette, dither=images.Dither.NONE) for scene in scenes
    )
    durations = [round(1000 * seconds_per_move)] * (len(scenes) - 1) + [round(4000 * seconds_per_move)]
    with replacing(path) as scratch:
        next(frames).save(scratch, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
