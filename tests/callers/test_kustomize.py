"""The real kustomize runs `cubfn krm`, and cubfn reads what kustomize renders."""

import json
import shutil
import subprocess

import yaml

NODE_GROUP = """\
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata: {name: workers}
spec:
  forProvider:
    region: us-east-1
    clusterName: prod
    instanceTypes: [m6i.large]
    scalingConfig: {minSize: 1, maxSize: 3, desiredSize: 2}
"""
CLUSTER = """\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec:
  forProvider: {region: us-east-1}
"""


def run_build(directory, stage, settings):
    function = yaml.dump({"exec": {"path": shutil.which("cubfn"), "args": ["krm"]}})
    metadata = {"name": "cubfn", "annotations": {"config.kubernetes.io/function": function}}
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": settings}
    (directory / "function.yaml").write_text(yaml.dump(config))
    (directory / "resources.yaml").write_text(f"{NODE_GROUP}---\n{CLUSTER}")
    (directory / "kustomization.yaml").write_text(
        yaml.dump({"resources": ["resources.yaml"], stage: ["function.yaml"]})
    )
    command = ["kustomize", "build", "--enable-alpha-plugins", "--enable-exec", directory]
    return subprocess.run(command, capture_output=True, check=False, text=True)


def index_by_name(rendered):
    assert rendered.returncode == 0, rendered.stderr
    return {resource["metadata"]["name"]: resource for resource in yaml.safe_load_all(rendered.stdout)}


def test_mutation_runs_as_transformer(tmp_path):
    resources = index_by_name(run_build(tmp_path, "transformers", {"function": "scale", "nodes-max": "9"}))
    assert resources["workers"]["spec"]["forProvider"]["scalingConfig"] == {
        "minSize": 1,
        "maxSize": 9,
        "desiredSize": 2,
    }
    assert resources["prod"] == yaml.safe_load(CLUSTER)


def test_rejected_mutation_fails_build(tmp_path):
    settings = {
        "function": "add-item",
        "path": "spec.forProvider.instanceTypes",
        "value": "m7i.large",
        "kind": "NodeGroup",
    }
    rendered = run_build(tmp_path, "transformers", settings)
    assert rendered.returncode != 0
    assert "[disruption] NodeGroup workers" in rendered.stderr
    assert index_by_name(run_build(tmp_path, "transformers", settings | {"allow": "disruption"}))


def test_guardrail_fails_build_or_changes_nothing(tmp_path):
    rendered = run_build(tmp_path, "transformers", {"function": "private-endpoint"})
    assert rendered.returncode != 0
    assert "[endpoint-open] Cluster prod" in rendered.stderr
    assert set(index_by_name(run_build(tmp_path, "transformers", {"function": "automode-invariant"}))) == {
        "workers",
        "prod",
    }


def test_generator_adds_resources(tmp_path):
    settings = {"function": "create-cluster", "name": "edge", "region": "us-east-1", "allow": "schema"}
    assert index_by_name(run_build(tmp_path, "generators", settings))["edge"]["kind"] == "Cluster"


def test_rendered_output_is_checked_on_standard_input(tmp_path):
    rendered = run_build(tmp_path, "transformers", {"function": "automode-invariant"}).stdout
    command = ["cubfn", "--dir", "-", "findings", "--only", "private-endpoint"]
    report = json.loads(subprocess.run(command, input=rendered, capture_output=True, check=False, text=True).stdout)
    assert [(finding["check"], finding["name"]) for finding in report["findings"]] == [("endpoint-open", "prod")]
