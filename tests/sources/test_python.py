import dataclasses
import datetime
import enum
import functools
import json
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from pydantic import (
    AliasChoices,
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    SecretStr,
    TypeAdapter,
    computed_field,
    field_validator,
)

from schemaferry import AnswerError, EncodeError, SourceError, adapt
from schemaferry.sources.definition import InvalidValue
from schemaferry.sources.recognise import as_definition


class Size(enum.Enum):
    SMALL = 1


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    when: datetime.date = Field(json_schema_extra={"x-role": "evidence"})
    pair: tuple[int, str]
    tags: set[str]
    size: Size
    by_id: dict[int, int]


class Aliased(BaseModel):
    one: int = Field(alias="One")
    two: int = Field(validation_alias=AliasChoices("in", "other"), serialization_alias="out")
    hidden: SecretStr = Field(exclude=True)
    unset: int = None

    @computed_field
    def total(self) -> int:
        return self.one + self.two


class Blob(BaseModel):
    data: Base64Bytes


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    cat: int

    @field_validator("cat")
    @classmethod
    def even(cls, value):
        if value % 2:
            raise ValueError("must be even")
        return value


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Home(BaseModel):
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]] = []
    either: Cat | int = 0
    by_id: dict[int, Cat] = {}


class Tree(TypedDict):
    """A tree."""

    day: datetime.date
    children: NotRequired[list["Tree"]]


@dataclasses.dataclass
class Garden:
    tree: Tree


DAY = datetime.date(2024, 1, 2)


@pytest.mark.parametrize(
    ("source", "form", "value"),
    [
        (
            Strict,
            {"when": "2024-01-02", "pair": [1, "a"], "tags": ["a", "b"], "size": 1, "by_id": {"3": 10**30}},
            Strict(when=DAY, pair=(1, "a"), tags={"b", "a"}, size=Size.SMALL, by_id={3: 10**30}),
        ),
        (Aliased, {"One": 1, "in": 2, "hidden": "s"}, Aliased(One=1, other=2, hidden="s")),
        (Blob, {"data": "/w=="}, Blob(data=b"/w==")),
        (Garden, {"tree": {"day": "2024-01-02", "children": []}}, Garden({"day": DAY, "children": []})),
        (list[Dog], [{"kind": "dog"}], [Dog()]),
        (Cat | Dog, {"kind": "dog"}, Dog()),
        (TypeAdapter(tuple[int, int]), [1, 2], (1, 2)),
        (Literal["a"], "a", "a"),
    ],
)
def test_both_ways(source, form, value):
    definition = as_definition(source)
    assert (definition.kind, definition.parsed.size > 0) == ("response", True)
    assert definition.python.from_json(form) == value
    assert json.dumps(definition.python.to_json(value)) == json.dumps(form)
    assert definition.python.to_json(form) is form


def test_schema_keeps_order_and_extras():
    definition = as_definition(Strict)
    assert (definition.name, definition.own_order) == ("Strict", "declaration")
    assert list(definition.schema["properties"]) == ["when", "pair", "tags", "size", "by_id"]
    assert definition.schema["properties"]["when"]["x-role"] == "evidence"


def test_recursive_type_as_a_tool():
    tool = as_definition(Tree, kind="tool")
    assert (tool.name, tool.description) == ("Tree", "A tree.")


@pytest.mark.skipif("sys.version_info >= (3, 12)", reason="Pydantic takes typing.TypedDict there")
def test_pydantic_is_left_as_it_was():
    as_definition(Tree)
    with pytest.raises(PydanticUserError):
        TypeAdapter(Tree)


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ({"pets": [{"kind": "cat", "cat": 1}]}, ["$.pets[0].cat"]),
        ({"pets": [{"kind": "cat"}]}, ["$.pets[0].cat"]),
        ({"either": {"cat": 1}}, ["$.either.cat", "$.either"]),
        ({"by_id": {"7": {"cat": 1}, "x": {"cat": 2}}}, ['$.by_id["7"].cat', "$.by_id.x"]),
    ],
)
def test_violations_have_source_paths(value, paths):
    with pytest.raises(InvalidValue) as raised:
        as_definition(Home).python.from_json(value)
    assert [violation.path for violation in raised.value.violations] == paths


def test_value_without_json_form():
    with pytest.raises(EncodeError):
        as_definition(Dog).python.to_json(object())


def google(city: str, days: int = 3):
    """Get the forecast.

    Args:
        city: Where.
        days (int): How long.

    Returns:
        Text.
    """
    raise AssertionError("never called")


async def numpy(city: "str", days: "int" = 3) -> "NotImported":  # noqa: F821
    """Get the forecast.

    Parameters
    ----------
    city : str
        Where.
    days : int
        How long.
    """


class Service:
    def sphinx(self, city: str, *rest, days: int = 3, **others):
        """Get the forecast.

        :param city: Where.
        :param days: How long.
        """


@pytest.mark.parametrize("function", [google, numpy, Service().sphinx, functools.cache(google)])
def test_function(function):
    tool = as_definition(function)
    assert (tool.kind, tool.name, tool.description) == ("tool", function.__name__, "Get the forecast.")
    assert tool.schema == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Where."},
            "days": {"type": "integer", "default": 3, "description": "How long."},
        },
        "required": ["city"],
    }
    assert tool.python.from_json({"city": "Oslo"}) == {"city": "Oslo"}


def test_function_arguments_are_typed():
    def plant(
        schema: Tree, _id: Size, start: Annotated[int, Field(alias="from")], key: str, n: int = Field(2, ge=1)
    ): ...

    tool = as_definition(functools.partial(plant, key="secret"))
    form = {"schema": {"day": "2024-01-02"}, "_id": 1, "from": 4, "n": 2}
    arguments = {"schema": {"day": DAY}, "_id": Size.SMALL, "start": 4, "n": 2}
    assert list(tool.schema["properties"]) == list(form)
    assert tool.python.from_json({key: form[key] for key in tool.schema["required"]}) == arguments
    assert tool.python.to_json(arguments) == form
    with pytest.raises(InvalidValue) as raised:
        tool.python.from_json({**form, "n": 0})
    assert [violation.path for violation in raised.value.violations] == ["$.n"]


def by_position(a: int, /): ...
def unresolved(a: "Missing"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (Service, "Service"),
        (Service.sphinx, "not bound"),
        (by_position, "position"),
        (unresolved, "Missing"),
        (Dog(), "class"),
    ],
)
def test_unusable(source, cause):
    with pytest.raises(SourceError, match=cause):
        as_definition(source)


class Floor(enum.IntEnum):
    GROUND = 0
    FIRST = 1


@pytest.mark.parametrize(
    ("key", "value", "names"),
    [
        (Floor, Floor.FIRST, {"enum": ["0", "1"]}),
        (int, -7, {"pattern": "^-?[0-9]+$"}),
        (bool, True, {"enum": ["true", "false"]}),
    ],
)
def test_keys_that_are_no_strings_are_spelled_out_and_come_back(key, value, names):
    adapter = adapt(dict[key, str], "anthropic")
    assert adapter.definition.schema["propertyNames"] == names
    assert adapter.decode(adapter.encode({value: "x"})) == {value: "x"}
    with pytest.raises(AnswerError):
        adapt(dict[key, str], "mcp").decode({"seven": "x"})
