"""The classifier stage: decides which tracks need a verdict, and gets it from ResNet50."""

import numpy as np

from thermobs_ros.core.candidates.patch_source import PatchSource
from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.classify.schedule import Need
from thermobs_ros.core.classify.scores import pooled, with_prior
from thermobs_ros.core.classify.variants import GAMMAS, gamma_variants
from thermobs_ros.core.confirm.params import TemporalParams
from thermobs_ros.core.data import TrackPatches, Verdicts
from thermobs_ros.core.networks import Network
from thermobs_ros.core.status import Reason

_BEHIND_ROUNDS = 6
_FORGET_ROUNDS = 20
_CACHED_PATCHES = 8  # so many variants stay in the CPU's cache on their way to the gate


class Classifier:
    """Serves one camera. Several may share the same networks."""

    def __init__(self, params: ClassifierParams, temporal: TemporalParams, resnet: Network, gate: Network) -> None:
        self._params, self._temporal, self._resnet, self._gate = params, temporal, resnet, gate
        self._epoch: int | None = None
        self.reset()

    def reset(self) -> None:
        self._round = 0
        self._needs: dict[int, Need] = {}
        self._allowance = self._temporal.hits * self._params.burst_patches

    def step(self, request: TrackPatches) -> Verdicts:
        """Always answers, so that silence means a fault."""
        info, params = request.info, self._params
        if info.epoch != self._epoch:
            self._epoch = info.epoch
            self.reset()
        needs = self._start_round(request)
        is_rationed = params.schedule == "by_need"
        due = np.flatnonzero([need.due_round <= self._round or not is_rationed for need in needs])
        strengths, has_gate = request.strengths[due], params.gate_score and len(due)
        gate_scores = self._screen(request.patches, due) if has_gate else np.ones(len(due))
        scores = with_prior(gate_scores, strengths, request.is_solid[due], params)
        is_gated = scores < params.gate_score
        chosen = np.flatnonzero(~is_gated)
        if is_rationed:
            chosen, waiting = self._ration(chosen, [needs[index] for index in due[chosen]], scores[chosen])
            likely = (needs[index] for index in due[waiting[scores[waiting] > params.min_score]])
            if any(
                self._round - need.due_round > _BEHIND_ROUNDS
                for need in likely
                if not need.is_settled(self._temporal.hits)
            ):
                info = info.with_reason(Reason.CLASSIFIER_BEHIND)
        if len(chosen):
            judged = self._judge(request.patches[due[chosen]])
            if has_gate:
                judged = pooled(judged, gate_scores[chosen], params)
            scores[chosen] = with_prior(judged, strengths[chosen], request.is_solid[due[chosen]], params)
        answered = np.concatenate([chosen, np.flatnonzero(is_gated)])
        is_hit = (scores >= params.min_score) & ~is_gated
        hits = self._temporal.hits
        for index in answered.tolist():
            need = needs[due[index]]
            need.strength = float(strengths[index])
            if is_hit[index]:
                self._allowance += not need.is_confirmed(hits)  # the allowance is for clutter: obstacles go free
                need.hit(self._round, hits, self._temporal.window)
            else:
                need.miss(self._round, scores[index], params.min_score, is_gated[index])
        return Verdicts(info, request.ids[due[answered]], scores[answered].astype(np.float32), is_hit[answered])

    def _start_round(self, request: TrackPatches) -> list[Need]:
        self._round += 1
        self._needs = {key: need for key, need in self._needs.items() if self._round - need.seen_round < _FORGET_ROUNDS}
        needs = [self._needs.setdefault(key, Need(self._round, self._round)) for key in request.ids.tolist()]
        for need, strength, is_solid in zip(needs, request.strengths.tolist(), request.is_solid.tolist(), strict=True):
            need.see(self._round, strength, is_solid)
        return needs

    def _ration(self, indices: np.ndarray, needs: list[Need], gate_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split into those judged now and those that wait. Quiet rounds save up for a burst of new obstacles."""
        params, hits = self._params, self._temporal.hits
        self._allowance = min(self._allowance + params.patches_per_round, hits * params.burst_patches)
        priorities = [
            need.priority(self._round, score, hits) for need, score in zip(needs, gate_scores.tolist(), strict=True)
        ]
        order = indices[np.argsort(-np.array(priorities), kind="stable")]
        count = min(len(order), self._allowance, params.burst_patches)
        self._allowance -= count
        return order[:count], order[count:]

    def _screen(self, patches: np.ndarray | PatchSource, due: np.ndarray) -> np.ndarray:
        parts = (due[at : at + _CACHED_PATCHES] for at in range(0, len(due), _CACHED_PATCHES))
        return np.concatenate([self._gate(gamma_variants(patches[part])) for part in parts])

    def _judge(self, patches: np.ndarray) -> np.ndarray:
        variants = gamma_variants(patches)
        if self._params.gammas == "stacked":
            return self._resnet(variants)
        singles = np.repeat(variants.reshape(-1, 1, *variants.shape[2:]), len(GAMMAS), axis=1)
        return self._resnet(singles).reshape(len(patches), -1).max(axis=1)
