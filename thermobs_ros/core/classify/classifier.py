"""The classifier stage: decides which tracks need a verdict, and gets it from ResNet50."""

from collections import OrderedDict
from itertools import compress

import numpy as np

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.classify.schedule import Need, recall_rounds
from thermobs_ros.core.classify.scores import lead, pooled, with_prior
from thermobs_ros.core.classify.variants import GAMMAS, gamma_variants
from thermobs_ros.core.confirm.params import TemporalParams
from thermobs_ros.core.data import TrackPatches, Verdicts
from thermobs_ros.core.networks import Network
from thermobs_ros.core.status import Reason

_BEHIND_ROUNDS = 6
_FORGET_ROUNDS = 20
_NEWCOMERS, _PLAIN_STRENGTH = 8, 8.0
_CACHED_PATCHES = 8  # so many variants stay in the CPU's cache on their way to the gate


class Classifier:
    """Serves one camera. Several may share the same networks."""

    def __init__(self, params: ClassifierParams, temporal: TemporalParams, resnet: Network, gate: Network) -> None:
        self._params, self._temporal, self._resnet, self._gate = params, temporal, resnet, gate
        self._epoch: int | None = None
        self.reset()

    def reset(self) -> None:
        self._round = 0
        self._needs: OrderedDict[int, Need] = OrderedDict()  # the longest unseen first
        self._allowance = self._temporal.hits * self._params.burst_patches

    def step(self, request: TrackPatches) -> Verdicts:
        """Always answers, so that silence means a fault."""
        info, params = request.info, self._params
        if info.epoch != self._epoch:
            self._epoch = info.epoch
            self.reset()
        needs = self._start_round(request)
        is_rationed = params.schedule == "by_need"
        due = self._due(needs, request.strengths) if is_rationed else np.arange(len(needs))
        needs, strengths, is_solid = [needs[row] for row in due.tolist()], request.strengths[due], request.is_solid[due]
        has_gate = params.gate_score and len(due)
        patches = request.patches[due]
        gate_scores = self._screen(patches) if has_gate else np.ones(len(due))
        scores = with_prior(gate_scores, strengths, is_solid, params)
        is_gated = scores < params.gate_score

        def scores_now() -> np.ndarray:
            """From ResNet50's latest score of each track, and the gate's of these pixels."""
            latest = np.array([need.resnet_score for need in needs])
            return with_prior(pooled(latest, gate_scores, params) if has_gate else latest, strengths, is_solid, params)

        is_answered, chosen = is_gated.copy(), np.flatnonzero(~is_gated)
        if is_rationed:
            if has_gate and len(chosen):
                rounds, gate_scores_then = np.array([(need.resnet_round, need.gate_score) for need in needs]).T
                margins, gate_shifts = lead(scores_now(), params.min_score), lead(gate_scores, gate_scores_then)
                is_answered |= self._round - rounds <= recall_rounds(margins, gate_shifts)
            chosen, waiting = self._ration(np.flatnonzero(~is_answered), needs, scores)
            if any(self._is_overdue(needs[row]) for row in waiting.tolist() if scores[row] > params.min_score):
                info = info.with_reason(Reason.CLASSIFIER_BEHIND)
        if len(chosen):
            for row, score in zip(chosen.tolist(), self._judge(patches[chosen]).tolist(), strict=True):
                need, is_answered[row] = needs[row], True
                need.resnet_score, need.resnet_round, need.gate_score = score, self._round, gate_scores[row]
        scores = np.where(is_gated, scores, scores_now())
        is_hit = (scores >= params.min_score) & ~is_gated
        verdicts = zip(needs, *(one.tolist() for one in (strengths, scores, is_hit, is_gated)), strict=True)
        for verdict in compress(verdicts, is_answered):
            self._record(*verdict)
        return Verdicts(
            info, request.ids[due[is_answered]], scores[is_answered].astype(np.float32), is_hit[is_answered]
        )

    def _start_round(self, request: TrackPatches) -> list[Need]:
        self._round += 1
        while self._needs and self._round - next(iter(self._needs.values())).seen_round >= _FORGET_ROUNDS:
            self._needs.popitem(last=False)
        needs = []
        for key, strength, is_solid in zip(
            request.ids.tolist(), request.strengths.tolist(), request.is_solid.tolist(), strict=True
        ):
            need = self._needs.get(key) or self._needs.setdefault(key, Need(self._round))
            self._needs.move_to_end(key)
            need.see(self._round, strength, is_solid)
            needs.append(need)
        return needs

    def _due(self, needs: list[Need], strengths: np.ndarray) -> np.ndarray:
        """In a crowd of new lines, the faintest wait for a round, by when most of them are gone."""
        is_due = np.array([need.due_round <= self._round for need in needs], bool)
        newcomers = np.flatnonzero([need.first_round == self._round > 1 for need in needs])
        crowd = newcomers[np.argsort(-strengths[newcomers], kind="stable")[_NEWCOMERS:]]
        is_due[crowd[strengths[crowd] < _PLAIN_STRENGTH]] = False
        return np.flatnonzero(is_due)

    def _ration(self, rows: np.ndarray, needs: list[Need], gate_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split into those judged now and those that wait. Quiet rounds save up for a burst of new obstacles."""
        params, hits = self._params, self._temporal.hits
        self._allowance = min(self._allowance + params.patches_per_round, hits * params.burst_patches)
        priorities = [needs[row].priority(self._round, gate_scores[row], hits) for row in rows.tolist()]
        order = rows[np.argsort(-np.array(priorities), kind="stable")]
        count = min(len(order), self._allowance, params.burst_patches)
        self._allowance -= count
        return order[:count], order[count:]

    def _is_overdue(self, need: Need) -> bool:
        return self._round - need.due_round > _BEHIND_ROUNDS and not need.is_settled(self._temporal.hits)

    def _record(self, need: Need, strength: float, score: float, is_hit: bool, is_gated: bool) -> None:
        need.strength, hits = strength, self._temporal.hits
        if is_hit:
            # The allowance is for clutter: obstacles go free.
            self._allowance += need.resnet_round == self._round and not need.is_confirmed(hits)
            need.hit(self._round, hits, self._temporal.window)
        else:
            need.miss(self._round, score, self._params.min_score, is_gated)

    def _screen(self, patches: np.ndarray) -> np.ndarray:
        parts = (patches[at : at + _CACHED_PATCHES] for at in range(0, len(patches), _CACHED_PATCHES))
        return np.concatenate([self._gate(gamma_variants(part)) for part in parts])

    def _judge(self, patches: np.ndarray) -> np.ndarray:
        variants = gamma_variants(patches)
        if self._params.gammas == "stacked":
            return self._resnet(variants)
        singles = np.repeat(variants.reshape(-1, 1, *variants.shape[2:]), len(GAMMAS), axis=1)
        return self._resnet(singles).reshape(len(patches), -1).max(axis=1)
