"""The scale of passage scores, which is the same for every scorer, and the bar that a passage must reach."""

import math

MIN_SCORE = 0.3  # from here a passage is on the question's subject
LIKELY_ANSWER = 0.5  # from here it may hold the answer
ANSWER_SCORE = 0.75  # from here it probably does

_BAR_BELOW_BEST = 1.5  # in log-odds


def bar(best_score: float) -> float:
    """Return the least score that is worth having beside the best one so far.

    It never passes `ANSWER_SCORE`, so every probable answer is kept, however many there are.
    """
    return max(within_reach(best_score), MIN_SCORE)


def within_reach(best_score: float) -> float:
    """Return the bar without its floor. While a crawl has found little, long shots deserve a look."""
    return min(probability(log_odds(best_score) - _BAR_BELOW_BEST), ANSWER_SCORE)


def probability(odds: float) -> float:
    """Return the score that these log-odds stand for."""
    return 0.5 + 0.5 * math.tanh(odds / 2)


def log_odds(score: float) -> float:
    """Return a score's log-odds, which are finite even at 0 and 1."""
    bounded = min(max(score, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))
