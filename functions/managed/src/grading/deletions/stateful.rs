//! The kinds whose deletion loses data.
//!
//! The first list follows `isStateful` in @aws-cdk/aws-service-spec 0.1.245 (Apache-2.0), extracted on 2027-01-07. The
//! mapping to Crossplane's and ACK's kinds, and the second list, are model-labelled.

use cubfn_sdk::Resource;

/// The first label of an API group, and its kind names in provider-upjet-aws, ACK and the community provider.
type ServiceKinds = (&'static str, &'static [&'static str]);

const CDK_STATEFUL_KINDS: &[ServiceKinds] = &[
    ("backup", &["Vault", "BackupVault"]),
    ("cache", &["CacheCluster", "ReplicationGroup"]),
    ("cloudformation", &["Stack"]),
    ("cloudwatchlogs", &["Group", "LogGroup"]),
    ("cognitoidentityprovider", &["UserPool"]),
    ("cognitoidp", &["UserPool"]),
    ("database", &["RDSInstance"]),
    ("docdb", &["Cluster", "DBCluster", "DBInstance"]),
    ("documentdb", &["DBCluster", "DBInstance"]),
    ("dynamodb", &["Table", "GlobalTable"]),
    ("ec2", &["EBSVolume", "Volume"]),
    ("efs", &["FileSystem"]),
    ("elasticache", &["Cluster", "CacheCluster", "ReplicationGroup"]),
    ("elasticsearch", &["Domain"]),
    ("emr", &["Cluster"]),
    ("fsx", &["LustreFileSystem", "OntapFileSystem", "WindowsFileSystem"]),
    ("kinesis", &["Stream"]),
    ("kms", &["Key", "ExternalKey"]),
    ("neptune", &["Cluster", "DBCluster", "DBInstance"]),
    ("opensearch", &["Domain"]),
    ("opensearchservice", &["Domain"]),
    ("organizations", &["Account"]),
    ("qldb", &["Ledger"]),
    ("rds", &["Cluster", "Instance", "DBCluster", "DBInstance"]),
    ("redshift", &["Cluster"]),
    ("s3", &["Bucket"]),
    ("secretsmanager", &["Secret"]),
    ("simpledb", &["Domain"]),
    ("sqs", &["Queue"]),
];

const OTHER_STATEFUL_KINDS: &[ServiceKinds] = &[
    ("dsql", &["Cluster"]),
    ("ecr", &["Repository"]),
    ("elasticache", &["ServerlessCache"]),
    ("kafka", &["Cluster", "ServerlessCluster"]),
    ("keyspaces", &["Keyspace", "Table"]),
    ("kms", &["ReplicaKey", "ReplicaExternalKey"]),
    ("memorydb", &["Cluster"]),
    ("opensearchserverless", &["Collection"]),
    ("s3", &["DirectoryBucket"]),
    ("timestreamwrite", &["Table"]),
];

pub fn is_stateful(resource: &Resource) -> bool {
    let service = resource.group.split('.').next().unwrap_or_default();
    let mut table = CDK_STATEFUL_KINDS.iter().chain(OTHER_STATEFUL_KINDS);
    table.any(|(known_service, kinds)| *known_service == service && kinds.contains(&resource.kind))
}
