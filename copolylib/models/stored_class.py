"""The schema that separates the names in a model file from the names in the code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass
class StoredObject:
    """An object as it was read from a model file, under its stored names.

    Attributes
    ----------
    settings, state : dict of str to object
        The decoded constructor arguments and fitted attributes.
    """

    settings: dict[str, object]
    state: dict[str, object]


@dataclass(frozen=True)
class StoredClass:
    """How instances of one class are stored.

    The keys of `settings` and `state` are in users' files and never change. To rename an
    attribute, change only its value.

    Attributes
    ----------
    python_class : type
        The class to instantiate.
    settings : mapping of str to str
        The constructor argument for each stored name.
    state : mapping of str to str
        The fitted attribute for each stored name.
    migrate : callable, optional
        Updates, in place, a `StoredObject` of format 1 to format 2.
    migrate_format_2 : callable, optional
        Updates one of format 2 to format 3. For a file of format 1, it runs after `migrate`.
    export : callable, optional
        Returns the instance to store in place of the given one, or raises an `InputError`.
    """

    python_class: type
    settings: Mapping[str, str]
    state: Mapping[str, str] = field(default_factory=dict)
    migrate: Callable[[StoredObject], None] | None = None
    migrate_format_2: Callable[[StoredObject], None] | None = None
    export: Callable[..., object] | None = None
