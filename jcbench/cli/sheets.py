"""The command that draws answers for people to rate."""


def sheets() -> None:
    raise NotImplementedError
