def build_probe() -> None:
    raise NotImplementedError


def run_probe() -> None:
    raise NotImplementedError


def probe() -> None:
    raise NotImplementedError
