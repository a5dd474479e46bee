"""The paper's Fig. 3: how far every pixel of a frame is from chosen ones, under two metrics."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from temporal_smoothing.paper.features import feature_rows, features_at
from temporal_smoothing.paper.metric import EUCLIDEAN, Metric


def distance_maps(image: np.ndarray, pixels: np.ndarray, metrics: Sequence[Metric]) -> np.ndarray:
    """Pixels x metrics x rows x columns, for (x, y) pixels inside the image."""
    chosen = features_at(image, pixels)
    rows = [
        [[metric.distances(row - features) for metric in metrics] for features in chosen]
        for row in feature_rows(image, range(len(image)))
    ]
    return np.stack(rows, axis=2)


def draw_figure(image: np.ndarray, pixels: np.ndarray, metric: Metric, path: Path) -> None:
    panel_height = 4.5 * float(np.clip(image.shape[0] / image.shape[1], 0.3, 2))
    figure = Figure((14.5, (panel_height + 0.3) * len(pixels)), constrained_layout=True)
    panels = figure.subplots(len(pixels), 3, squeeze=False)
    maps = distance_maps(image, pixels, (EUCLIDEAN, metric))
    for (x, y), row, distances in zip(pixels, panels, maps, strict=True):
        row[0].imshow(image[..., ::-1])
        for panel, distance in zip(row[1:], distances, strict=True):
            # The two metrics have unrelated units, so each is shown against its own median.
            relative = distance / (np.median(distance) or 1)
            heat = panel.imshow(relative, cmap="inferno_r", vmin=0, vmax=1)
        titles = f"Pixel ({x}, {y})", "Euclidean distance", "Learned distance"
        for panel, title in zip(row, titles, strict=True):
            panel.plot(x, y, "o", markersize=14, fillstyle="none", color="cyan", markeredgewidth=2)
            panel.set_title(title)
            panel.set_axis_off()
    figure.colorbar(heat, ax=panels, shrink=0.8, extend="max", label="distance / its median")
    figure.savefig(path, dpi=100)
