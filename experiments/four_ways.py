"""Draw the figure of docs/selecting.md: four questions about one cloud."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import mdp

rng = np.random.default_rng(1)
crowds = [((0, 0), 0.45, 900), ((3.2, 1.2), 0.3, 350), ((1.6, -1.6), 0.2, 120), ((1.4, 0), 1.3, 60)]
cloud = np.vstack([rng.normal(centre, spread, (count, 2)) for centre, spread, count in crowds])
RADIUS = 1.0
PROBLEMS = {
    "Spread: MaxMin, k = 15": mdp.MaxMin.from_vectors(cloud, 15),
    "Thin: Thinning, radius 1": mdp.Thinning.from_vectors(cloud, RADIUS),
    "Cover: Covering, radius 1": mdp.Covering.from_vectors(cloud, RADIUS),
    "Represent: Medoids, k = 15": mdp.Medoids.from_vectors(cloud, 15),
}
figure, panels = plt.subplots(2, 2, figsize=(9, 8), layout="constrained")
for panel, (title, problem) in zip(panels.flat, PROBLEMS.items(), strict=True):
    selected = mdp.solve(problem).selected
    distances = problem.nearest(selected)[1]
    panel.scatter(*cloud.T, s=5, color="0.65", linewidths=0)
    panel.scatter(*cloud[selected].T, s=45, color="tab:orange", edgecolors="black", zorder=3)
    reach = {mdp.Thinning: RADIUS / 2, mdp.Covering: RADIUS}.get(type(problem))
    for pick in cloud[selected] if reach else ():
        panel.add_patch(plt.Circle(pick, reach, color="tab:blue", alpha=0.12, linewidth=0))
    panel.set(title=title, xticks=[], yticks=[], aspect="equal", xlim=(-2.9, 5.7), ylim=(-3.9, 3.6))
    mean, most = distances.mean(), distances.max()
    panel.set_xlabel(f"{len(selected)} picks; to the nearest: mean {mean:.2f}, most {most:.2f}")
figure.savefig(Path(__file__).parents[1] / "docs/img/four-ways.png", dpi=80)
