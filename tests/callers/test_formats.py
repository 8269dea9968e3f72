"""Other programs' parsers and schemas accept what cubfn prints."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from conftest import REPOSITORY


def run_cubfn(fleet, *arguments):
    return subprocess.run(
        ["cubfn", "--today=2027-01-02", *arguments], cwd=fleet, capture_output=True, check=False, text=True
    ).stdout


def test_sarif_validates_against_its_schema(fleet):
    (fleet / "broken file #1.yaml").write_text("apiVersion: karpenter.sh/v1\nkind: NodePool\nspec: [\n")
    exception = {"check": "endpoint-open", "kind": "Cluster", "name": "prod-usw2", "reason": "VPN is on its way"}
    (fleet / "cubfn.yaml").write_text(json.dumps({"exceptions": [exception]}))
    log = json.loads(run_cubfn(fleet, "findings", "-o", "sarif"))

    jsonschema.validate(log, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text()))
    run = log["runs"][0]
    assert len(run["results"]) == len(json.loads(run_cubfn(fleet, "findings"))["findings"]) + 1
    assert sum("suppressions" in result for result in run["results"]) == 1
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert run["invocations"][0]["executionSuccessful"] is False


def test_junit_totals_match_test_cases(fleet):
    suite = ElementTree.fromstring(run_cubfn(fleet, "findings", "-o", "junit")).find("testsuite")
    failing = json.loads(run_cubfn(fleet, "findings"))["totals"]["failing"]
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == failing > 0


def test_policy_schema_accepts_example_and_rejects_misspelt_key(fleet):
    schema = json.loads(run_cubfn(fleet, "policy-schema"))
    # Editors read YAML 1.2, in which `off` and dates are strings.
    jsonschema.validate(
        yaml.load((REPOSITORY / "examples/policy.yaml").read_text(), yaml.BaseLoader) | {"version": 1}, schema
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"functions": {"exposure": {"levle": "off"}}}, schema)
