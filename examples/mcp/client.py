"""Calls `plan_route` as Gemini would, through the command that the arguments give."""

import asyncio
import sys

from mcp import Client, StdioServerParameters

ROUTE = {"start": {"item_0": 51.1, "item_1": 1.3}, "cargo": [{"key": "tea", "value": 3}]}


async def main(program: str, *arguments: str) -> None:
    async with Client(StdioServerParameters(command=program, args=[*arguments])) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        print("Listed:", {name: schema["type"] for name, schema in tools["plan_route"]["properties"].items()})
        for decks in ("2", "9"):
            result = await client.call_tool("plan_route", {**ROUTE, "decks": decks})
            print("Error:" if result.is_error else "Result:", result.content[0].text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
