"""The index of candidates returns exactly those whose shapes overlap a use's."""

import random
from types import SimpleNamespace

from graphmind.resolve.candidates import shortlist, union_shape
from graphmind.resolve.memo import Memo


def random_shape(chance, depth=3):
    if not depth or chance.random() < 0.15:
        return None
    heads = chance.sample("abcd", chance.choice([0, 1, 1, 1, 2]))
    return {head: tuple(random_shape(chance, depth - 1) for _ in range(chance.randrange(3))) for head in heads}


def overlap(first, second):
    if first is None or second is None:
        return True
    return any(head in second and all(map(overlap, parts, second[head])) for head, parts in first.items())


def test_a_shortlist_equals_a_scan():
    chance = random.Random(1)
    shapes = [random_shape(chance) for _ in range(60)]
    project = SimpleNamespace(memo=Memo(), keep_cache=lambda: None)
    for _ in range(300):
        use = random_shape(chance)
        found = shortlist(project, "key", range(60), shapes.__getitem__, lambda use=use: use)
        assert found == [position for position, shape in enumerate(shapes) if overlap(shape, use)]


def test_either_overlaps_whatever_one_of_its_shapes_does():
    chance = random.Random(2)
    for _ in range(1000):
        first, second, use = (random_shape(chance) for _ in range(3))
        assert overlap(union_shape([first, second]), use) >= (overlap(first, use) or overlap(second, use))
