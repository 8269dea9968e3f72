"""The official MCP client connects to `cubfn mcp`."""

import asyncio
import json
import os
import subprocess

import jsonschema
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

EDIT = {"kind": "NodeGroup", "path": "spec.forProvider.tags.team", "value": "payments", "space": ["prod-usw2"]}


def call_tools(fleet, calls, flags=()):
    """Return the tools by name, and the result of each call."""

    async def run_session():
        arguments = ["--dir", str(fleet), "--today=2027-01-02", "mcp", *flags]
        server = StdioServerParameters(command="cubfn", args=arguments, env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = {tool.name: tool for tool in (await session.list_tools()).tools}
            return tools, [await session.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(run_session())


def parse_report(result):
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


def read_files(fleet):
    return {path: path.read_bytes() for path in fleet.rglob("*") if path.is_file()}


def test_tools_mirror_the_commands(fleet):
    tools, [findings] = call_tools(fleet, [("findings", {"severity": "medium", "detail": True})])
    assert {"findings", "plan", "snapshot", "get", "do", "scale_nodegroup", "upgrade_cluster", "create_cluster"} <= set(
        tools
    )
    assert not {"serve", "mcp", "function_push", "function_export"} & set(tools)
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and tool.annotations.read_only_hint

    command = ["cubfn", "--dir", fleet, "--today=2027-01-02", "findings", "--severity=medium"]
    assert parse_report(findings) == json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def test_schemas_accept_one_string_for_a_list(fleet):
    calls = [("list", {"kind": "NodeGroup", "limit": 1}), ("list", {"kind": ["NodeGroup"], "limit": 1})]
    tools, [from_string, from_list] = call_tools(fleet, calls)
    for name, arguments in calls:
        jsonschema.validate(arguments, tools[name].input_schema)
    assert parse_report(from_string) == parse_report(from_list)
    assert [resource["kind"] for resource in parse_report(from_string)["resources"]] == ["NodeGroup"]


def test_server_is_read_only_by_default(fleet):
    before = read_files(fleet)
    calls = [
        ("fleet_edit", EDIT),
        ("fleet_edit", EDIT | {"commit": True, "change_desc": "Tag the owner"}),
        ("do", {"function": "scale", "arguments": ["--nodes-max=50", "--commit"]}),
    ]
    _, [dry_run, *rejected] = call_tools(fleet, calls)
    assert parse_report(dry_run)["dryRun"] and parse_report(dry_run)["units"]
    assert all(result.is_error for result in rejected)
    assert read_files(fleet) == before


def test_write_requires_description(fleet):
    before = read_files(fleet)
    _, [without_description] = call_tools(fleet, [("fleet_edit", EDIT | {"commit": True})], ["--allow-writes"])
    assert without_description.is_error and read_files(fleet) == before

    tools, [with_description] = call_tools(
        fleet, [("fleet_edit", EDIT | {"commit": True, "change_desc": "Tag"})], ["--allow-writes"]
    )
    assert parse_report(with_description)["committed"] and read_files(fleet) != before
    assert not tools["fleet_edit"].annotations.read_only_hint


def test_arguments_cannot_access_paths_outside_fleet(fleet):
    outside = fleet.parent / "outside"
    subprocess.run(["cubfn", "function", "export", outside], capture_output=True, check=True)
    calls = [
        ("findings", {"dir": str(outside)}),
        ("findings", {"config": str(outside)}),
        ("findings", {"crds": str(outside)}),
        ("findings", {"space_label": "Environment=dev"}),
        ("plan", {"against": str(outside)}),
        ("function_explain", {"function": str(outside / "vet-eks-exposure.wasm")}),
        ("do", {"function": str(outside / "vet-eks-exposure.wasm")}),
        ("get", {"cluster": f"--dir={outside}"}),
        ("create_cluster", {"name": "x", "region": "us-east-1", "space": ["../x"], "commit": True, "change_desc": "x"}),
    ]
    _, results = call_tools(fleet, calls, ["--allow-writes"])
    assert [result.is_error for result in results] == [True] * len(calls)
    assert sorted(path.name for path in fleet.parent.iterdir()) == ["fleet", "outside"]
