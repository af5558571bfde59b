"""The kit for plugin authors: an algorithm's exact expected update, and a contract check through the real engine."""

from ccrl_zoo.testing.contract import check_algorithm
from ccrl_zoo.testing.exact import Tree, Update, bandit, expected_update
from ccrl_zoo.testing.tiny import save_tiny_model

__all__ = ["Tree", "Update", "bandit", "check_algorithm", "expected_update", "save_tiny_model"]
