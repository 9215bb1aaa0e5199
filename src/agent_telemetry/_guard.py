"""The guard, which keeps a fault of ours from the host program."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

_MAX_FAULTS = 16


class Guard:
    """`with guard:` swallows an exception. The test suite fails if `faults` is not empty."""

    def __init__(self) -> None:
        self.faults: list[str] = []

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: "TracebackType | None"
    ) -> bool:
        if isinstance(error, Exception):
            self.absorb(error)
            return True
        # KeyboardInterrupt goes on, without the locals that an error reporter would print.
        while traceback and (traceback := traceback.tb_next):
            traceback.tb_frame.clear()
        return False

    def absorb(self, error: Exception) -> None:
        """Note where the error arose, but not its message, which may hold a raw value.

        Code that runs for each log call or request calls this from a `try`, which costs nothing.
        """
        place = error.__traceback__
        while place and place.tb_next:
            place = place.tb_next
        if place and len(self.faults) < _MAX_FAULTS:
            function = place.tb_frame.f_code.co_name
            self.faults.append(f"{type(error).__name__} in {function}, line {place.tb_lineno}")


guard = Guard()
