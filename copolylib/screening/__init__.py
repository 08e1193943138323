"""The search for polymers that meet a goal: ranking candidates, and choosing experiments."""

from copolylib.screening.compositions import screen_compositions
from copolylib.screening.ranking import rank_candidates, suggest_experiments

__all__ = ["rank_candidates", "screen_compositions", "suggest_experiments"]
