"""A whole tool-calling loop with Claude, on strict tools. Needs anthropic and ANTHROPIC_API_KEY."""

import json

from anthropic import Anthropic
from pydantic import NonNegativeInt

import schemaferry as sf

stock = {"bolt": 12, "nut": 40}


def get_stock():
    """Gives the units on the shelf, by product."""
    return stock


def set_stock(counts: dict[str, NonNegativeInt]):
    """Sets the stock of some products.

    Args:
        counts: Units on the shelf, by product.
    """
    stock.update(counts)
    return stock


functions = {function.__name__: function for function in (get_stock, set_stock)}
tools = sf.adapt_tools(functions.values(), "anthropic-strict")


def result_of(call):
    result = {"type": "tool_result", "tool_use_id": call.id}
    if call.error:
        return result | {"content": call.error.feedback, "is_error": True}
    return result | {"content": json.dumps(functions[call.name](**call.arguments))}


client = Anthropic()
messages = [{"role": "user", "content": "We sold 5 bolts. Update the stock."}]
for _ in range(10):
    response = client.messages.create(model="claude-haiku-5-5", max_tokens=1024, messages=messages, tools=tools.output)
    calls = tools.read(response)
    if not calls:
        break
    messages.append({"role": "assistant", "content": response.content})
    messages.append({"role": "user", "content": [result_of(call) for call in calls]})

print("".join(block.text for block in response.content if block.type == "text"))
print(stock)
