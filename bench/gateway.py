"""The MCP gateway"""

import asyncio
import json
import statistics
import subprocess
import time
from contextlib import AsyncExitStack

from mcp import Client, StdioServerParameters

from nodes import command
from report import median_and_tail, ratios, spread
from run import BUILD, ROOT, Run, require
from servers import Gate

PROGRAMS = ROOT / "tests/node/node_modules/.bin"
POLICY = "version: 1\ntools: {echo: {risk: mutate}}\ntiers: {mutate: allow}\n"
CALLS = 500
DIRECT, BARE, GATED = "Direct", "Through a relay that only syncs and signs", "Through the gateway"

Commands = dict[str, list[str]]
Timings = dict[str, list[list[float]]]  # Of each way, in each round, each call's milliseconds.


def time_with_typescript(commands: Commands, env: dict[str, str], rounds: int) -> tuple[Timings, float]:
    """Also gives the gateway's peak MB."""
    plan = json.dumps({"commands": list(commands.values()), "rounds": rounds, "calls": CALLS})
    output = subprocess.check_output([PROGRAMS / "node", ROOT / "tests/node/time_echo.js", plan], env=env)
    ways = dict(zip(commands, json.loads(output), strict=True))
    return {name: way["rounds"] for name, way in ways.items()}, ways[GATED]["peakKib"] * 1024 / 1e6


async def time_with_python(commands: Commands, env: dict[str, str], rounds: int) -> Timings:
    async def echo_ms(client: Client, message: str) -> float:
        began = time.perf_counter()
        result = await client.call_tool("echo", {"message": message})
        took = 1000 * (time.perf_counter() - began)
        require(f"Echo: {message}" in str(result.content), "an echo went wrong")
        return took

    timings: Timings = {name: [] for name in commands}
    async with AsyncExitStack() as stack:
        clients = {
            name: await stack.enter_async_context(Client(StdioServerParameters(command=program, args=args, env=env)))
            for name, (program, *args) in commands.items()
        }
        for number in range(rounds):
            for name, client in clients.items():
                timings[name].append([await echo_ms(client, f"py.{number}.{call}") for call in range(CALLS)])
    return timings


def measure(run: Run) -> None:
    gate = Gate(run.folder, POLICY)
    direct = [str(PROGRAMS / "node"), str(PROGRAMS / "mcp-server-everything")]
    commands = {
        DIRECT: direct,
        BARE: [str(BUILD / "bench/bare_relay"), str(run.folder / "page"), *direct],
        GATED: command("mcp", "--state", run.folder / "state", "--", *direct),
    }
    rounds = run.rounds + 1  # The first warms up, and is not counted.
    with gate.serving() as server:
        env = {"SAYSO_URL": server.url, "SAYSO_TOKEN": server.token}
        typescript, peak_mb = time_with_typescript(commands, env, rounds)
        clients = {"TypeScript": typescript, "Python": asyncio.run(time_with_python(commands, env, rounds))}
    require(gate.count("succeeded") == len(clients) * rounds * CALLS, "not every call was recorded with its outcome")

    rows = []
    for client, timings in clients.items():
        medians = {way: [statistics.median(batch) for batch in batches[1:]] for way, batches in timings.items()}
        for way, batches in timings.items():
            calls = [millis for batch in batches[1:] for millis in batch]
            rows.append([client, way, *median_and_tail(calls), spread(ratios(medians[way], medians[DIRECT]))])
        slowing = ratios(medians[GATED], medians[DIRECT])
        run.report.at_most(f"A call through the MCP gateway, by the {client} client: times a direct one", slowing, 3)
    run.report.table(["Client", "An echo call", "Median", "p99", "Times direct"], rows)
    run.report.at_most("The gateway's peak MB", [peak_mb], 30)
