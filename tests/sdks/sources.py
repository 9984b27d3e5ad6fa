"""Sources that no provider takes as they are, with a value of each."""

from enum import IntEnum
from typing import Literal

from pydantic import BaseModel, Field


class Priority(IntEnum):
    LOW = 1
    HIGH = 2


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


class Pickup(BaseModel):
    kind: Literal["pickup"]


class Delivery(BaseModel):
    kind: Literal["delivery"]
    position: tuple[float, float]


class Order(BaseModel):
    reasoning: str = Field(description="Why, in a sentence: “größer” & <smaller>.")
    counts: dict[str, int]
    priority: Priority
    handover: Pickup | Delivery = Field(discriminator="kind")
    product: Part
    serial: int = Field(gt=0)
    note: str | None = Field(None, max_length=20)


ORDER = Order(
    reasoning="Größer.",
    counts={"bolt": 4, "hex nut": 0},
    priority=Priority.HIGH,
    handover=Delivery(kind="delivery", position=(52.5, 13.4)),
    product=Part(name="bike", parts=[Part(name="wheel", parts=[Part(name="spoke")])]),
    serial=2**63 + 1,
)

SET_STOCK = {
    "name": "stock/set",
    "description": "Sets the stock of products.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "shelf no": {"enum": [1, 2, 3]},
            "counts": {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}},
            "max_items": {"type": "integer", "multipleOf": 5},
        },
        "required": ["shelf no", "counts"],
    },
}
STOCK = {"shelf no": 2, "counts": {"bolt": 4}}


def list_shelves():
    """Lists the shelves."""
