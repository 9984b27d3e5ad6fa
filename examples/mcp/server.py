"""A small MCP server. Its tool `plan_route` has a tuple, a map and an enum of numbers, and Gemini rejects all three."""

from typing import Literal

from mcp.server.mcpserver import MCPServer

server = MCPServer("harbour", log_level="WARNING")


@server.tool()
def list_ports() -> list[str]:
    """The ports that the ferry serves."""
    return ["Dover", "Calais"]


@server.tool()
def plan_route(start: tuple[float, float], cargo: dict[str, int], decks: Literal[1, 2, 3] = 1) -> str:
    """Plans a crossing from a latitude and a longitude, with so many tonnes of each kind of cargo."""
    return f"From {start}, carrying {cargo} on {decks} decks."


if __name__ == "__main__":
    server.run()
