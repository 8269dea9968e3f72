//! The string formats that AWS requires.

use cubfn_eks::aws::is_instance_type;
use cubfn_eks::schema;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};

#[derive(Clone, Copy)]
pub struct StringFormat {
    pub is_valid: fn(&str) -> bool,
    /// Describes the format. It completes the advice "Use ...".
    pub expected: &'static str,
}

/// Whether `text` has at most `max_length` characters, each an ASCII letter, a digit or one of `extra_characters`.
fn matches_charset(text: &str, max_length: usize, extra_characters: &str) -> bool {
    text.len() <= max_length
        && text.chars().all(|character| character.is_ascii_alphanumeric() || extra_characters.contains(character))
}

fn is_eks_name(text: &str, max_length: usize) -> bool {
    matches_charset(text, max_length, "-_") && !text.starts_with(['-', '_'])
}

fn is_reserved_in_kubernetes(name: &str) -> bool {
    ["system:", "eks:", "aws:", "amazon:", "iam:"].iter().any(|prefix| name.starts_with(prefix))
}

pub const EKS_NAME: StringFormat = StringFormat {
    is_valid: |name| is_eks_name(name, 100),
    expected: "a name of at most 100 letters, digits, `-` and `_` that starts with a letter or digit",
};

pub const NODE_GROUP_NAME: StringFormat = StringFormat {
    is_valid: |name| is_eks_name(name, 63),
    expected: "a name of at most 63 letters, digits, `-` and `_` that starts with a letter or digit",
};

pub const FARGATE_PROFILE_NAME: StringFormat = StringFormat {
    is_valid: |name| is_eks_name(name, 100) && !name.starts_with("eks-"),
    expected: "a name of at most 100 letters, digits, `-` and `_` that starts with a letter or digit, and not with eks-",
};

pub const LAUNCH_TEMPLATE_NAME: StringFormat = StringFormat {
    is_valid: |name| name.len() >= 3 && matches_charset(name, 128, "().-/_"),
    expected: "a name of 3 to 128 letters, digits and `().-/_`",
};

pub const ROLE_NAME: StringFormat = StringFormat {
    is_valid: |name| matches_charset(name, 64, "_+=,.@-"),
    expected: "the role's name, not its ARN: at most 64 letters, digits and `_+=,.@-`",
};

pub const ROLE_NAME_OR_PATH: StringFormat = StringFormat {
    is_valid: |name| !name.starts_with("arn:") && name.rsplit('/').next().is_some_and(ROLE_NAME.is_valid),
    expected: ROLE_NAME.expected,
};

pub const POLICY_NAME: StringFormat = StringFormat {
    is_valid: |name| matches_charset(name, 128, "_+=,.@-"),
    expected: "a name of at most 128 letters, digits and `_+=,.@-`",
};

pub const IAM_PATH: StringFormat = StringFormat {
    is_valid: |path| {
        let is_printable = path.chars().all(|character| character.is_ascii_graphic());
        is_printable && path.len() <= 512 && path.starts_with('/') && path.ends_with('/')
    },
    expected: "a path that starts and ends with `/` and has no spaces",
};

pub const ROLE_DESCRIPTION: StringFormat = StringFormat {
    is_valid: |text| {
        let is_latin = |character| matches!(character, '\t' | '\n' | '\r' | ' '..='~' | '¡'..='ÿ');
        text.chars().count() <= 1000 && text.chars().all(is_latin)
    },
    expected: "at most 1000 Latin-1 characters, with no typographic dashes or quotes",
};

pub const SECURITY_GROUP_TEXT: StringFormat = StringFormat {
    is_valid: |text| matches_charset(text, 255, " ._-:/()#,@[]+=&;{}!$*"),
    expected: "at most 255 ASCII letters, digits, spaces and `._-:/()#,@[]+=&;{}!$*`",
};

pub const SECURITY_GROUP_NAME: StringFormat = StringFormat {
    is_valid: |name| (SECURITY_GROUP_TEXT.is_valid)(name) && !name.starts_with("sg-") && name != "default",
    expected: "a name other than default that does not start with sg-, of at most 255 letters, digits, spaces and \
             `._-:/()#,@[]+=&;{}!$*`",
};

pub const NAMESPACE: StringFormat = StringFormat {
    is_valid: |name| schema::find_namespace_violation(name).is_none(),
    expected: "one namespace's name: at most 63 lower-case letters, digits and `-`, with no wildcard",
};

pub const NAMESPACE_PATTERN: StringFormat = StringFormat {
    is_valid: |pattern| schema::find_namespace_violation(&pattern.replace(['*', '?'], "x")).is_none(),
    expected: "a namespace's name, in lower-case letters, digits and `-`, with `*` as a wildcard",
};

pub const SERVICE_ACCOUNT: StringFormat = StringFormat {
    is_valid: |name| schema::find_name_violation(name).is_none(),
    expected: "one service account's name: lower-case letters, digits, `-` and `.`, with no namespace or wildcard",
};

pub const KUBERNETES_GROUP: StringFormat = StringFormat {
    is_valid: |group| !group.starts_with("system:"),
    expected: "a group that does not start with `system:`; for system:masters, associate AmazonEKSClusterAdminPolicy",
};

pub const USERNAME: StringFormat = StringFormat {
    is_valid: |name| {
        !is_reserved_in_kubernetes(name)
            && name.split_once("{{SessionName").is_none_or(|(prefix, _)| prefix.contains(':'))
    },
    expected: "a name that does not start with system:, eks:, aws:, amazon: or iam:, with a colon before any \
             {{SessionName}}",
};

pub const CLAIM_PREFIX: StringFormat = StringFormat {
    is_valid: |prefix| !prefix.starts_with("system:"),
    expected: "a prefix other than `system:`, such as `oidc:`",
};

pub const ACCESS_POLICY: StringFormat = StringFormat {
    is_valid: |arn| arn.starts_with("arn:") && arn.contains(":eks::aws:cluster-access-policy/"),
    expected: "an EKS access policy, not an IAM one: arn:aws:eks::aws:cluster-access-policy/NAME",
};

pub const ISSUER: StringFormat = StringFormat {
    is_valid: |url| url.starts_with("https://") && !url.contains(['?', '#', ' ']) && !url.contains("/.well-known/"),
    expected: "the issuer's https:// URL, with no query and without /.well-known/openid-configuration",
};

pub const EXTERNAL_ISSUER: StringFormat = StringFormat {
    is_valid: |url| !url.starts_with("https://oidc.eks."),
    expected: "your users' identity provider; the cluster's own issuer goes in an OpenIDConnectProvider",
};

pub const THUMBPRINT: StringFormat = StringFormat {
    is_valid: |hash| hash.len() == 40 && hash.chars().all(|character| character.is_ascii_hexdigit()),
    expected: "the certificate's SHA-1 hash as 40 hexadecimal digits, with no colons",
};

pub const INSTANCE_TYPE: StringFormat =
    StringFormat { is_valid: is_instance_type, expected: "one EC2 instance type, such as m6i.large" };

pub const IMAGE: StringFormat = StringFormat {
    is_valid: |image| image.starts_with("ami-") || image.starts_with("resolve:ssm:"),
    expected: "an AMI's id, which starts with ami-, or resolve:ssm:PARAMETER",
};

pub const PROFILE_NAME: StringFormat =
    StringFormat { is_valid: |name| !name.starts_with("arn:"), expected: "the instance profile's name, not its ARN" };

pub const TEMPLATE_VERSION: StringFormat = StringFormat {
    is_valid: |version| {
        matches!(version, "$Latest" | "$Default") || version.parse::<u64>().is_ok_and(|number| number > 0)
    },
    expected: "the template's version number, such as \"1\"",
};

pub const RELEASE: StringFormat = StringFormat {
    is_valid: |release| release.starts_with(|character: char| character.is_ascii_digit()) && release.contains('-'),
    expected: "an AMI release, such as 1.34.0-20260101",
};

pub const ZONE_ID: StringFormat = StringFormat {
    is_valid: |id| {
        id.trim_end_matches(|character: char| character.is_ascii_digit()).ends_with("az") || id.contains("-wl")
    },
    expected: "a zone id, such as euw1-az1; a zone's name goes in availabilityZone",
};

pub const PROTOCOL: StringFormat = StringFormat {
    is_valid: |protocol| {
        ["tcp", "udp", "icmp", "icmpv6", "all"].iter().any(|name| name.eq_ignore_ascii_case(protocol))
            || protocol.parse::<i16>().is_ok_and(|number| (-1..=255).contains(&number))
    },
    expected: "tcp, udp, icmp, icmpv6, a protocol number, or \"-1\" for all",
};

pub const BOOLEAN: StringFormat = StringFormat {
    is_valid: |text| ["true", "false", "1", "0"].iter().any(|literal| literal.eq_ignore_ascii_case(text)),
    expected: "\"true\" or \"false\"",
};

pub const CIDR: StringFormat =
    StringFormat { is_valid: |range| range.parse::<IpNet>().is_ok(), expected: IPV4_CIDR.expected };

pub const IPV4_CIDR: StringFormat = StringFormat {
    is_valid: |range| range.parse::<Ipv4Net>().is_ok(),
    expected: "one IPv4 range in CIDR notation, with /32 for a single address",
};

pub const IPV6_SUBNET: StringFormat = StringFormat {
    is_valid: |range| {
        range.parse::<Ipv6Net>().is_ok_and(|range| matches!(range.prefix_len(), 44 | 48 | 52 | 56 | 60 | 64))
    },
    expected: "one IPv6 range from /44 to /64, in steps of 4",
};

pub const IPV6_CIDR: StringFormat =
    StringFormat { is_valid: |range| range.parse::<Ipv6Net>().is_ok(), expected: "one IPv6 range in CIDR notation" };
