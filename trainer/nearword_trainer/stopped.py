"""The one failure after which a run's checkpoints are worth keeping."""

from nearword.errors import TrainingFailed


class Stopped(TrainingFailed):
    """A failure of the machines and not of the run, which may be resumed."""
