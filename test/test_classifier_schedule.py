from collections import Counter

import numpy as np
from flights import frames_of

from thermobs_ros.core.classify.classifier import Classifier
from thermobs_ros.core.data import TrackPatches
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.params import Config

INFO = Ingest(Config().ingest, Camera()).step(frames_of()[0], 0).info


class Rounds:
    """A classifier whose networks give the scores that the test sets, and count their patches."""

    def __init__(self, resnet, gate):
        self.scores, self.patches, config = {"resnet": resnet, "gate": gate}, Counter(), Config()
        self.classifier = Classifier(config.classifier, config.temporal_filter, *map(self.network, self.scores))

    def network(self, name):
        def answer(variants):
            self.patches[name] += len(variants)
            return np.full(len(variants), self.scores[name])

        return answer

    def step(self, strengths=(8.0,), first_id=0):
        count = len(strengths)
        ids, patches = np.arange(count) + first_id, np.zeros((count, 64, 64), np.uint8)
        verdicts = self.classifier.step(TrackPatches(INFO, ids, patches, np.array(strengths), np.zeros(count, bool)))
        return dict(zip(verdicts.ids.tolist(), verdicts.is_hit.tolist(), strict=True))


def test_plain_pole_gets_a_hit_each_round_from_one_run_of_resnet():
    rounds = Rounds(resnet=0.99, gate=0.95)
    assert [rounds.step() for _ in range(4)] == [{0: True}] * 4
    assert rounds.patches == {"gate": 4, "resnet": 1}


def test_close_call_goes_to_resnet_every_time():
    rounds = Rounds(resnet=0.8, gate=0.8)
    assert [rounds.step() for _ in range(4)] == [{0: True}] * 4
    assert rounds.patches == {"gate": 4, "resnet": 4}


def test_miss_is_never_repeated_from_memory():
    rounds = Rounds(resnet=0.01, gate=0.9)
    assert sum(len(rounds.step()) for _ in range(30)) == rounds.patches["resnet"] > 3


def test_gate_alone_never_gives_a_hit():
    rounds = Rounds(resnet=0.01, gate=0.99)
    assert not any(is_hit for _ in range(60) for is_hit in rounds.step().values())


def test_track_that_slips_onto_clutter_loses_its_remembered_score():
    rounds = Rounds(resnet=0.99, gate=0.95)
    assert rounds.step() == {0: True}
    rounds.scores.update(resnet=0.05, gate=0.3)
    assert rounds.step() == {0: False}


def test_only_the_faint_of_a_crowd_of_new_lines_wait_and_only_for_a_round():
    rounds, strengths = Rounds(resnet=0.0, gate=0.0), [9.0] * 20 + [5.0] * 20
    assert len(rounds.step(strengths)) == 40  # at the start, everything is new
    assert [*rounds.step(strengths, first_id=100)] == [*range(100, 120)]
    assert [*rounds.step(strengths, first_id=100)] == [*range(120, 140)]
    assert [*rounds.step([5.0] * 3, first_id=200)] == [200, 201, 202]


def test_track_is_forgotten_once_long_unseen_though_an_older_one_stays():
    rounds = Rounds(resnet=0.99, gate=0.95)
    rounds.step([8.0, 8.0])
    for _ in range(20):
        rounds.step()
    assert rounds.patches["resnet"] == 2
    rounds.step([8.0, 8.0])
    assert rounds.patches["resnet"] == 3
