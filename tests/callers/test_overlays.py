"""cubfn evaluates a kustomization to the same resources as the real kustomize."""

import json
import random
import subprocess

import pytest
import yaml

API_VERSION = "eks.aws.upbound.io/v1beta2"


def create_node_group(name):
    settings = {
        "region": "us-east-1",
        "clusterName": "prod",
        "instanceTypes": ["m6i.large"],
        "labels": {"team": "web", "tier": "front"},
        "scalingConfig": {"minSize": 1, "maxSize": 3, "desiredSize": 2},
    }
    metadata = {"name": name, "labels": {"role": name}}
    return {"apiVersion": API_VERSION, "kind": "NodeGroup", "metadata": metadata, "spec": {"forProvider": settings}}


def create_merge_patch(name, settings):
    patch = {"apiVersion": API_VERSION, "kind": "NodeGroup", "metadata": {"name": name}}
    return yaml.dump(patch | {"spec": {"forProvider": settings}})


def list_features(generator, level):
    name = generator.choice(["web", "batch"])
    size = generator.randrange(4, 50)
    target = generator.choice([{"kind": "NodeGroup"}, {"name": f"{name}.*"}, {"labelSelector": f"role={name}"}])
    operations = [
        {"op": "replace", "path": "/spec/forProvider/scalingConfig/maxSize", "value": size},
        {"op": "add", "path": "/spec/forProvider/instanceTypes/-", "value": "m7i.large"},
        {"op": "copy", "from": "/spec/forProvider/labels", "path": "/spec/forProvider/tags"},
    ]
    merged = {"labels": {"tier": None, level: "a"}, "instanceTypes": ["c7i.large"]}
    source = {"kind": "ConfigMap", "name": "settings", "fieldPath": "data.size"}
    fields = ["spec.forProvider.scalingConfig.maxSize", "spec.forProvider.labels.team"]
    return {
        "namePrefix": f"{level}-",
        "nameSuffix": f"-{level}",
        "labels": [{"pairs": {level: "a"}}],
        "commonAnnotations": {level: "a"},
        "patches": [
            {"target": target, "patch": json.dumps(generator.sample(operations, 2))},
            {"patch": create_merge_patch(name, merged)},
        ][:: generator.choice([1, -1])],
        "replacements": [{"source": source, "targets": [{"select": {"kind": "NodeGroup"}, "fieldPaths": fields}]}],
    }


@pytest.mark.parametrize("seed", range(40))
def test_overlay_resources_match_kustomize_build(tmp_path, seed):
    generator = random.Random(seed)
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"size": "7"}}
    resources = ["resources.yaml"]
    for level in ["base", "region", "live"]:
        features = list(list_features(generator, level).items())
        (tmp_path / level).mkdir()
        kustomization = dict(generator.sample(features, generator.randrange(4))) | {"resources": resources}
        (tmp_path / level / "kustomization.yaml").write_text(yaml.dump(kustomization))
        resources = [f"../{level}"]
    documents = [create_node_group("web"), create_node_group("batch"), settings]
    (tmp_path / "base/resources.yaml").write_text(yaml.dump_all(documents))
    built = subprocess.run(["kustomize", "build", tmp_path / "live"], capture_output=True, check=True)
    (tmp_path / "built.yaml").write_bytes(built.stdout)

    command = ["cubfn", "plan", "--dir", "live", "--against", "built.yaml"]
    plan = json.loads(subprocess.run(command, capture_output=True, check=False, cwd=tmp_path).stdout)
    assert plan["coverage"] == {"checkedResources": 2, "unchecked": []}
    assert plan["units"] == []
