"""A guardrail in Python: every Karpenter NodePool names the team that owns it.

It is written against `wit/function.wit` alone, with no SDK.
"""

import json

from wit_world import exports
from wit_world.exports import function as wit

CHECK = wit.Check(
    id="team-label",
    severity=wit.Severity.HIGH,
    finds="A NodePool with no team label.",
    why="Nobody is told when its nodes fail, and nobody pays for them.",
    bad="metadata: {name: general}",
    good="metadata: {name: general, labels: {team: platform}}",
    before=None,
    source="Our labelling policy.",
)


class Function(exports.Function):
    def describe(self) -> wit.Descriptor:
        return wit.Descriptor(
            name="team-label",
            role=wit.Role.GUARDRAIL,
            summary="Every NodePool names the team that owns it.",
            documentation="",
            parameters=[],
            checks=[CHECK],
            kinds=[wit.Kind(group="karpenter.sh", kind="NodePool")],
            related_kinds=[],
            reach=wit.Reach.UNIT,
            reads_previous=False,
            creates_units=False,
        )

    def invoke(self, request: wit.Request) -> wit.Response:
        findings = [
            finding_for(index)
            for index, resource in enumerate(request.resources)
            if resource.current is not None and not has_team(resource.current)
        ]
        return wit.Response(findings=findings, edits=[], output=None)


def has_team(document: wit.Document) -> bool:
    metadata = json.loads(document.json).get("metadata") or {}
    return "team" in (metadata.get("labels") or {})


def finding_for(resource: int) -> wit.Finding:
    return wit.Finding(
        check=CHECK.id,
        severity=CHECK.severity,
        resource=resource,
        path="metadata.labels.team",
        message="the NodePool has no team label",
        advice="Set metadata.labels.team.",
        fix=[],
        cluster=None,
    )
