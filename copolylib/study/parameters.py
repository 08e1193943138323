"""Typed notebook parameters. papermill injects values without checking their names or types."""

import ast
import difflib
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Literal, Self, cast, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
)

from copolylib import config
from copolylib.errors import InputError

Profile = Literal["smoke", "quick", "paper"]
# The least difflib similarity at which a variable counts as a misspelled parameter.
MISSPELLING_SIMILARITY = 0.75


def default_by_profile(smoke: object, quick: object, paper: object) -> BeforeValidator:
    """Make the annotation that replaces a parameter's None with the current profile's value.

    Parameters
    ----------
    smoke, quick, paper : object
        The value in each profile.

    Returns
    -------
    pydantic.BeforeValidator
        For use as in ``splits: Annotated[int, default_by_profile(2, 5, 10)]``.
    """
    values = {"smoke": smoke, "quick": quick, "paper": paper}

    def fill_default(value: object, info: ValidationInfo) -> object:
        # An invalid profile is missing from info.data, and has an error of its own.
        return values[info.data.get("profile", "quick")] if value is None else value

    return BeforeValidator(fill_default)


class StudyParameters(BaseModel):
    """The parameters that every study has. Subclass it, as any pydantic model, to add more.

    Attributes
    ----------
    profile : {"smoke", "quick", "paper"}
        How much training to do. None takes ``COPOLYLIB_PROFILE``, or else "quick".
    source : {"published", "practice", "local"}
        Which data to load. None takes ``COPOLYLIB_SOURCE``, or else "published".
    seed : int
        Seeds the splits and the models.
    out : str
        The output directory.
    """

    model_config = ConfigDict(
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        extra="forbid",
        validate_assignment=True,
        validate_default=True,
    )

    profile: Profile = Field(default_factory=config.get_default_profile)  # type: ignore[arg-type]
    source: Literal["published", "practice", "local"] = Field(
        default_factory=config.get_default_source  # type: ignore[arg-type]
    )
    seed: Annotated[int, Field(ge=0, le=1_000_000)] = 1
    out: str = "results"

    @field_validator("*", mode="before")
    @classmethod
    def _parse_text(cls, value: object, info: ValidationInfo) -> object:
        """Convert the spellings that a command line gives: None, and lists with commas."""
        field = cls.model_fields[str(info.field_name)]
        if value is None or (isinstance(value, str) and value == "None"):
            return field.get_default(call_default_factory=True) if field.default_factory else None
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if get_origin(field.annotation) is list and isinstance(value, str | int | float):
            items = [item.strip(" '\"") for item in str(value).strip("[]()").split(",")]
            return [item for item in items if item]
        return value

    @classmethod
    def bind(cls, namespace: Mapping[str, object]) -> Self:
        """Validate the variables of a notebook, and keep following them.

        Each later access reads and validates the variable again, so a changed parameter takes
        effect in every cell that is rerun.

        Parameters
        ----------
        namespace : mapping
            The notebook's ``globals()``.

        Returns
        -------
        StudyParameters
            A read-only view with this class's attributes.

        Raises
        ------
        InputError
            If a value is invalid, or a variable's name is a misspelling of a parameter's.
        """
        # On a rerun the namespace also holds the notebook's own variables, such as `split`.
        if not any(isinstance(value, _BoundParameters) for value in namespace.values()):
            _reject_misspelled_variables(namespace, cls.model_fields)
        given = {name: namespace[name] for name in cls.model_fields if name in namespace}
        try:
            values = cls.model_validate(given)
        except ValidationError as error:
            raise InputError(_format_errors(error)) from None
        return cast(Self, _BoundParameters(values, namespace))


class _BoundParameters:
    """A view of a namespace. `model_dump` gives the values that were last read."""

    _values: StudyParameters
    _namespace: Mapping[str, object]

    def __init__(self, values: StudyParameters, namespace: Mapping[str, object]) -> None:
        vars(self).update(_values=values, _namespace=namespace)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in type(self._values).model_fields:
            # The profile is read first, because it fills in the parameters that are None.
            for field_name in ("profile", name):
                if field_name in self._namespace:
                    _assign_value(self._values, field_name, self._namespace[field_name])
        return getattr(self._values, name)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Parameters are read-only: assign to the variable {name} instead.")

    def __dir__(self) -> list[str]:
        return list(type(self._values).model_fields)

    def __repr__(self) -> str:
        return repr(self._values)


def _format_errors(error: ValidationError) -> str:
    lines = []
    for detail in error.errors():
        name = detail["loc"][0]
        if detail["type"] == "missing":
            lines.append(f"The parameter {name} is not defined. Run the parameters cell first.")
        else:
            lines.append(f"Parameter {name}: {detail['msg']}; got {detail['input']!r:.80}.")
    return "\n".join(lines)


def _assign_value(values: StudyParameters, name: str, value: object) -> None:
    try:
        setattr(values, name, value)
    except ValidationError as error:
        raise InputError(_format_errors(error)) from None


def _format_unknown_name(name: str, known_names: Collection[str]) -> str:
    matches = difflib.get_close_matches(name, known_names, n=1)
    hint = f" Did you mean {matches[0]}?" if matches else ""
    return f"There is no parameter {name}.{hint} Accepted: {', '.join(known_names)}."


def _reject_misspelled_variables(namespace: Mapping[str, object], names: Collection[str]) -> None:
    messages = [
        _format_unknown_name(name, names)
        for name, value in namespace.items()
        if name not in names
        and not name.startswith("_")
        and not name.isupper()
        and isinstance(value, str | float | int | list | tuple | None)
        and difflib.get_close_matches(name.lower(), names, cutoff=MISSPELLING_SIMILARITY)
    ]
    if messages:
        raise InputError("\n".join(messages))


def _iter_assignments(statements: Iterable[ast.stmt]) -> Iterable[tuple[ast.expr, ast.expr]]:
    for statement in statements:
        if isinstance(statement, ast.Assign):
            yield from ((target, statement.value) for target in statement.targets)
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            yield statement.target, statement.value


def parse_parameter_cell(source: str) -> dict[str, object]:
    """Return the variables that a cell assigns, with their values, without running it."""
    defaults: dict[str, object] = {}
    for target, expression in _iter_assignments(ast.parse(source).body):
        if isinstance(target, ast.Name):
            try:
                defaults[target.id] = ast.literal_eval(expression)
            except ValueError:
                # The type of an expression such as `2 * 50` isn't known until it has run.
                defaults[target.id] = None
    return defaults


def _infer_type(default: object) -> object:
    if isinstance(default, list | tuple):
        return list[_infer_type(default[0]) if default else str]  # type: ignore[misc]
    return type(default) if isinstance(default, bool | int | float | str) else object


def validate_overrides(
    defaults: Mapping[str, object],
    given: Mapping[str, object],
    parameter_class: type[StudyParameters] = StudyParameters,
) -> dict[str, object]:
    """Convert values that are to be injected into a notebook, before it runs.

    Parameters
    ----------
    defaults : mapping
        The variables of the notebook's parameters cell.
    given : mapping
        The values to inject, possibly as text.
    parameter_class : type, default=StudyParameters
        Gives the types. A variable that it lacks takes the type of its default.

    Returns
    -------
    dict
        `given`, converted. None stays None where it is the default.

    Raises
    ------
    InputError
        Lists every unknown name and invalid value.
    """
    inferred_fields = {
        name: (_infer_type(defaults[name]), ...)
        for name in given
        if name in defaults and name not in parameter_class.model_fields
    }
    model = create_model("Overrides", __base__=parameter_class, **inferred_fields)  # type: ignore[call-overload]
    values = model.model_construct(profile="quick")
    converted: dict[str, object] = {}
    messages = []
    for name, value in given.items():
        if name not in defaults:
            messages.append(_format_unknown_name(name, defaults))
        elif defaults[name] is None and str(value) == "None":
            converted[name] = None
        else:
            try:
                _assign_value(values, name, value)
                converted[name] = getattr(values, name)
            except InputError as error:
                messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
    return converted
