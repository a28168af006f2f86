import random

import networkx
import numpy as np
import pytest

from graphmind.index.rank import pagerank


def test_pagerank_agrees_with_networkx():
    chance = random.Random(0)
    edges = {(chance.randrange(40), chance.randrange(50)): chance.uniform(1, 3) for _ in range(150)}
    prior = np.array([chance.choice([1, 0.1]) for _ in range(50)])
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(50))
    graph.add_weighted_edges_from((*ends, weight) for ends, weight in edges.items())
    walk = networkx.google_matrix(graph, personalization=dict(enumerate(prior)))
    sources, targets = np.array(list(edges)).T
    ranks = pagerank(prior, sources, targets, np.array(list(edges.values())))
    assert ranks == pytest.approx(np.linalg.matrix_power(walk, 500)[0], abs=1e-6)
