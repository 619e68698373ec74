"""The window of the render mode `human`."""

import numpy as np
import pygame
from numpy.typing import NDArray


class Window:
    """Shows frames at a steady pace. Once the user closes it, the game goes on unseen."""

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
