"""Language models: a model's own, answered from plain arrays, and pretrained causal ones."""

from nearword.language.causal import CausalModel
from nearword.language.interface import Generated, LanguageModel, NextTokens, Surprisals
from nearword.language.queries import choose, lm_generate, lm_next, lm_score

__all__ = [
    "CausalModel",
    "Generated",
    "LanguageModel",
    "NextTokens",
    "Surprisals",
    "choose",
    "lm_generate",
    "lm_next",
    "lm_score",
]
