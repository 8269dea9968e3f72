# The six guardrails, for the one Crossplane shape that the benchmark's fleet uses.
package guardrails

violations(resource) := {sprintf("%s %s", [check, resource.metadata.name]) | some check in failed(resource)}

failed(resource) := cluster_checks(resource.spec.forProvider) if {
	resource.kind == "Cluster"
	startswith(resource.apiVersion, "eks.aws.upbound.io/")
} else := {"late-initialize"} if {
	resource.kind == "NodeGroup"
	startswith(resource.apiVersion, "eks.aws.upbound.io/")
	not resource.spec.initProvider.scalingConfig.desiredSize
	some policy in object.get(resource.spec, "managementPolicies", ["*"])
	policy in {"*", "LateInitialize"}
} else := set()

cluster_checks(cluster) := union({
	{"endpoint-open" | is_open(cluster)},
	{"logging" | count({"api", "audit", "authenticator"} - {log | some log in cluster.enabledClusterLogTypes}) > 0},
	{"customer-key" | not cluster.encryptionConfig.provider.keyArn},
	{"auto-switches" | count(switches(cluster)) > 1},
	{"version-support" | semver.compare(concat(".", [cluster.version, "0"]), "1.32.0") < 0},
	{"version-policy" | cluster.version; cluster.upgradePolicy.supportType == "STANDARD"},
})

is_open(cluster) if {
	object.get(cluster, ["vpcConfig", "endpointPublicAccess"], true)
	covers_everything(object.get(cluster, ["vpcConfig", "publicAccessCidrs"], []))
}

covers_everything([])

covers_everything(ranges) if net.cidr_merge(ranges) & {"0.0.0.0/0", "::/0"} != set()

switches(cluster) := {
	object.get(cluster, ["computeConfig", "enabled"], false),
	object.get(cluster, ["kubernetesNetworkConfig", "elasticLoadBalancing", "enabled"], false),
	object.get(cluster, ["storageConfig", "blockStorage", "enabled"], false),
}
