"""A replay as an animated GIF."""

from ..checks import InputError
from ..extras import need_extra
from ..render import picture_of
from .files import PathLike, replacing
from .replay import Replay, narrator_of
from .story import Scene

MAX_FRAMES = 2000
_NUM_COLOURS = 64


def write_gif(replay: Replay, path: PathLike, seconds_per_move: float) -> None:
    """Write the replay as an animated GIF, whose last frame stays four times as long. It needs the `render` extra."""
    if not 0.02 <= seconds_per_move <= 60:
        raise InputError(f"a move must take from 0.02 to 60 seconds, not {seconds_per_move}")
    if len(replay.moves) > MAX_FRAMES:
        raise InputError(f"the game has {len(replay.moves):,} moves, and a GIF holds at most {MAX_FRAMES:,}")
    need_extra("render", "pygame")
    images = need_extra("render", "PIL.Image")

    scenes = _scenes_of(replay)
    # One palette for all frames lets each frame store only what changed.
    colourful = images.fromarray(picture_of(*_with_every_colour(scenes[-1])))
    palette = colourful.quantize(_NUM_COLOURS, images.Quantize.MAXCOVERAGE)
    pictures = (images.fromarray(picture_of(*scene)) for scene in scenes)
    frames = (picture.quantize(palette=palette, dither=images.Dither.NONE) for picture in pictures)
    milliseconds = [round(1000 * seconds_per_move)] * len(scenes)
    milliseconds[-1] = round(4000 * seconds_per_move)
    with replacing(path) as scratch:
        first_frame = next(frames)
        first_frame.save(scratch, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)


def _scenes_of(replay: Replay) -> list[Scene]:
    """The scene at the start, and after each move about which the narrator has something to say."""
    narrator = narrator_of(replay)
    scenes = [narrator.scene()]
    for move in replay.moves:
        lines = narrator.follow(move)
        if lines:
            scenes.append(narrator.scene())
    return scenes


def _with_every_colour(scene: Scene) -> Scene:
    """The scene with dice, an odd sum and a seat to act, so that its picture has every colour that a frame can have."""
    position = {**scene.position, "dice": [1, 2], "odds_seen": [7], "to_act": 0}
    return Scene(position, scene.names, scene.events)
