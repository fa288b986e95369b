def draw_sheets() -> None:
    raise NotImplementedError
