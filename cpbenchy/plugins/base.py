"""What the plugin manager and the worker need to know of observers and engines."""

from collections.abc import Collection
from typing import Any, Self


class Plugin:
    """The base of `Observer` and `Engine`. It remembers its arguments, so that a worker can create it again."""

    formats: Collection[str] | None = None
    is_engine = False  # it works in the worker without any hook

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        created = super().__new__(cls)
        vars(created)["_created_with"] = args, keywords
        return created

    def __init__(self) -> None:
        """Without this, `__new__` would let stray arguments pass."""

    def created_again(self) -> Self:
        """With the same arguments, and none of what it has seen since."""
        args, keywords = vars(self)["_created_with"]
        return type(self)(*args, **keywords)

    def is_dropped_for(self, format: str | None) -> bool:
        """Whether a worker unregisters it for an instance of this format."""
        return False

    @classmethod
    def is_more_than_a_base(cls) -> bool:
        """Of a class with subclasses. With formats of its own it is, unless a subclass takes over those formats."""
        return bool(cls.formats) and all(derived.formats != cls.formats for derived in cls.__subclasses__())
