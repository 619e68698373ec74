"""The table as a picture. Needs the `render` extra, and no display."""

import functools
from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ..core import JOKERS, ODD_SUMS
from .names import seat_names
from .phrases import (
    PIPS,
    RECENT_EVENTS,
    Snapshot,
    bust_phrase,
    bust_ways,
    round_phrase,
    seat_status,
    shown_dice,
    turn_phrase,
)

# All sizes and coordinates are in pixels, from the top left corner.
PICTURE_WIDTH = 960
MARGIN = 24
SEAT_HEIGHT = 48
LINE_HEIGHT = 24
_SEATS_TOP = 156
_JOKERS_LEFT = 606
_JOKER_WIDTH = 54
_SMALLEST_FONT = 14
_SUPERSAMPLING = 3  # Letters are drawn this much larger and scaled down, which evens out their spacing.

Colour = tuple[int, int, int]
FELT = (18, 46, 40)
PANEL = (28, 66, 57)
ACTIVE = (47, 98, 83)
WHITE = (244, 244, 238)
GREY = (150, 178, 168)
DARK = (20, 24, 24)
GOLD = (247, 201, 72)
RED = (214, 69, 65)
GREEN = (120, 210, 150)


class Canvas:
    """A surface whose text always fits the width that it is given.

    Attributes:
        written: Each text as it was drawn, with its rectangle.
    """

    def __init__(self, height: int) -> None:
        pygame.font.init()
        self.surface = pygame.Surface((PICTURE_WIDTH, height))
        self.surface.fill(FELT)
        self.written: list[tuple[str, pygame.Rect]] = []
        self._font = functools.cache(lambda size: pygame.font.Font(None, _SUPERSAMPLING * size))

    def box(self, colour: Colour, left: int, top: int, width: int, height: int, outline: int = 0) -> None:
        """Draw a rounded box. It is filled, unless `outline` gives the width of its border."""
        pygame.draw.rect(self.surface, colour, (left, top, width, height), outline, border_radius=8)

    def text(self, text: str, colour: Colour, size: int, max_width: int, **anchor: tuple[int, int]) -> None:
        """Write text at an `anchor` of `pygame.Rect`, such as `midleft=(x, y)`.

        Text that is wider than `max_width` gets smaller letters, and is shortened if that is not enough.
        """
        while size > _SMALLEST_FONT and self._font(size).size(text)[0] > _SUPERSAMPLING * max_width:
            size -= 1
        font = self._font(size)
        while font.size(text)[0] > _SUPERSAMPLING * max_width:
            text = text.removesuffix("...")[:-1] + "..."
        image = pygame.transform.smoothscale_by(font.render(text or " ", True, colour), 1 / _SUPERSAMPLING)
        rectangle = image.get_rect(**anchor)
        self.surface.blit(image, rectangle)
        self.written.append((text, rectangle))


def draw_picture(snapshot: Snapshot, names: Sequence[str] = (), events: Sequence[str] = ()) -> NDArray[np.uint8]:
    """The table as an array of rows x columns x RGB. Its size depends on the number of players alone."""
    surface = paint(snapshot, names, events).surface
    pixels = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
    return pixels.reshape(surface.get_height(), PICTURE_WIDTH, 3)


def paint(snapshot: Snapshot, names: Sequence[str], events: Sequence[str]) -> Canvas:
    """Paint the dice and the risk at the top, then a row for each seat, the last `events`, and who is to act."""
    names = seat_names(snapshot, names)
    bottom = _SEATS_TOP + SEAT_HEIGHT * len(names)
    canvas = Canvas(bottom + 68 + LINE_HEIGHT * RECENT_EVENTS)
    max_width = PICTURE_WIDTH - 2 * MARGIN
    _paint_dice(canvas, snapshot)
    _paint_risk(canvas, snapshot)
    _paint_headings(canvas, snapshot)
    for seat, name in enumerate(names):
        _paint_seat(canvas, snapshot, seat, name)
    recent = events[-RECENT_EVENTS:]
    for line, event in enumerate(recent):
        colour = WHITE if line == len(recent) - 1 else GREY
        canvas.text(event, colour, 23, max_width, midleft=(MARGIN, bottom + 18 + LINE_HEIGHT * line))
    canvas.text(
        turn_phrase(snapshot, names), GOLD, 28, max_width, midleft=(MARGIN, bottom + 34 + LINE_HEIGHT * RECENT_EVENTS)
    )
    return canvas


def _paint_dice(canvas: Canvas, snapshot: Snapshot) -> None:
    faces = shown_dice(snapshot)
    if snapshot["dice"]:
        colour = WHITE
    elif any(faces):  # The last roll, which is already resolved.
        colour = GREY
    else:
        colour = PANEL
    for index, face in enumerate(faces):
        left = MARGIN + 92 * index
        canvas.box(colour, left, MARGIN, 80, 80)
        for x, y in PIPS[face]:
            pygame.draw.aacircle(canvas.surface, DARK, (left + 18 + 22 * x, MARGIN + 18 + 22 * y), 7)
    canvas.text(round_phrase(snapshot), WHITE, 42, 340, midleft=(224, 48))
    if snapshot["multiplier"] > 1:
        canvas.text(f"This roll counts x{snapshot['multiplier']:,}", GOLD, 26, 340, midleft=(224, 86))


def _paint_risk(canvas: Canvas, snapshot: Snapshot) -> None:
    canvas.text("Odd sums seen", GREY, 21, 120, midleft=(592, 42))
    for index, total in enumerate(ODD_SUMS):
        left = 720 + 45 * index
        seen = total in snapshot["odds_seen"]
        canvas.box(RED if seen else ACTIVE, left, MARGIN, 36, 36, outline=0 if seen else 2)
        canvas.text(str(total), WHITE if seen else GREY, 26, 32, center=(left + 18, 43))
    canvas.text(bust_phrase(snapshot), WHITE, 23, 344, midleft=(592, 79))
    canvas.box(PANEL, 592, 94, 344, 10)
    canvas.box(RED, 592, 94, 344 * bust_ways(snapshot) // 36, 10)


def _paint_headings(canvas: Canvas, snapshot: Snapshot) -> None:
    middle = _SEATS_TOP - 14
    canvas.text("score", GREY, 20, 100, midright=(460, middle))
    canvas.text("stake", GREY, 20, 100, midright=(590, middle))
    for index, joker in enumerate(JOKERS):
        if joker in snapshot["rules"]["jokers"]:
            canvas.text(joker, GREY, 19, 50, center=(_JOKERS_LEFT + _JOKER_WIDTH * index + 27, middle))


def _paint_seat(canvas: Canvas, snapshot: Snapshot, seat: int, name: str) -> None:
    top = _SEATS_TOP + SEAT_HEIGHT * seat
    status = seat_status(snapshot, seat)
    middle = top + 22
    is_lit = status in ("in", "won")
    canvas.box(ACTIVE if is_lit else PANEL, MARGIN, top, PICTURE_WIDTH - 2 * MARGIN, SEAT_HEIGHT - 6)
    if seat == snapshot["to_act"]:
        canvas.box(GOLD, MARGIN, top, PICTURE_WIDTH - 2 * MARGIN, SEAT_HEIGHT - 6, outline=2)
    canvas.text(name, WHITE, 26, 200, midleft=(MARGIN + 12, middle))
    has_dice = seat == snapshot["roller"] and status == "in"
    canvas.text(f"{status}, dice" if has_dice else status, GREEN if is_lit else GREY, 22, 66, midleft=(248, middle))
    canvas.text(f"{snapshot['scores'][seat]:,}", WHITE, 28, 136, midright=(460, middle))
    canvas.text(f"{snapshot['stakes'][seat]:,}" if status == "in" else "-", GOLD, 28, 116, midright=(590, middle))
    for index, count in enumerate(snapshot["jokers"][seat]):
        left = _JOKERS_LEFT + _JOKER_WIDTH * index
        if count:
            canvas.box(WHITE, left + 8, top + 8, 38, 26)
            canvas.text(str(count), DARK, 24, 36, center=(left + 27, middle))
        elif JOKERS[index] in snapshot["rules"]["jokers"]:
            pygame.draw.aacircle(canvas.surface, GREY, (left + 27, middle - 1), 1)


class Window:
    """Shows frames at a steady pace, for the mode `human`. Once the user closes it, the game goes on unseen."""

    def __init__(self) -> None:
        self._clock = pygame.time.Clock()
        self._dismissed = False

    def show(self, frame: NDArray[np.uint8], frames_per_second: float) -> None:
        if self._dismissed:
            return
        size = (frame.shape[1], frame.shape[0])
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            pygame.display.init()
            pygame.display.set_caption("2D")
            screen = pygame.display.set_mode(size)
        screen.blit(pygame.image.frombuffer(frame.tobytes(), size, "RGB"), (0, 0))
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
        else:
            self._clock.tick(frames_per_second)

    def close(self) -> None:
        self._dismissed = True
        pygame.display.quit()
