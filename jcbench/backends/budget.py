"""A limit on a run's spending that calls in flight cannot break."""

import asyncio


class Budget:
    """A call sets aside the most that it can cost before it is sent, and gives back what it did not."""

    def __init__(self, limit: float | None) -> None:
        self.limit, self.spent, self.reached = limit, 0.0, False
        self._held: list[float] = []
        self._freed = asyncio.Event()

    @property
    def free(self) -> float:
        return float("inf") if self.limit is None else self.limit - self.spent - sum(self._held)

    def room(self, share: float) -> float:
        """What is free, up to a share of all that is not yet spent."""
        return self.free if self.limit is None else min(self.free, share * (self.limit - self.spent))

    async def reserve(self, dollars: float) -> bool:
        """Waits for calls in flight where they may leave enough. False if they cannot."""
        while self.limit is not None and dollars > max(self.free, 0):
            if dollars > self.limit - self.spent:
                self.reached = True
                return False
            self._freed.clear()
            await self._freed.wait()
        self._held.append(dollars)
        return True

    def release(self, reserved: float, spent: float) -> None:
        self._held.remove(reserved)
        self.spent += spent
        self._freed.set()

    def refusal(self, dollars: float) -> str:
        return f"its next call could cost up to ${dollars:.4f}, which the budget no longer allows."
