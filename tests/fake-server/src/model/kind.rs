//! The kinds of entity, and the fields that each has.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Space,
    Unit,
    Link,
    Trigger,
    Filter,
    Channel,
    ServiceAccount,
}

const COMMON_FIELDS: &str = "Slug DisplayName Labels Annotations Permissions";
const COMMON_READ_ONLY_FIELDS: &str = "SpaceID Version";

impl Kind {
    pub(crate) const SPACE_SCOPED: [Self; 5] = [Self::Unit, Self::Link, Self::Trigger, Self::Filter, Self::Channel];

    pub(crate) fn from_path_segment(segment: &str) -> Option<Self> {
        Some(match segment {
            "space" => Self::Space,
            "unit" => Self::Unit,
            "link" => Self::Link,
            "trigger" => Self::Trigger,
            "filter" => Self::Filter,
            "channel" => Self::Channel,
            "service_account" => Self::ServiceAccount,
            _ => return None,
        })
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}")
    }

    pub(crate) fn id_field(self) -> String {
        format!("{self:?}ID")
    }

    pub(crate) fn is_space_scoped(self) -> bool {
        Self::SPACE_SCOPED.contains(&self)
    }

    pub(crate) fn is_writable(self, field: &str) -> bool {
        let kind_fields = match self {
            Self::Space => "WhereTrigger TriggerFilterID UpstreamSpaceID ReleaseTargetID",
            Self::Unit => "ToolchainType LastChangeDescription",
            Self::Link => "FromUnitID ToUnitID UpdateType UpstreamLastMergedRevisionNum",
            Self::Trigger => {
                "Event ToolchainType ChannelID Warn Disabled FunctionName Arguments Description WhereResource \
                 WhereUnit OtherUnitSelections"
            }
            Self::Filter => "From Where",
            Self::Channel => "Commands Subscriptions",
            Self::ServiceAccount => "",
        };
        contains_field(COMMON_FIELDS, field) || contains_field(kind_fields, field)
    }

    pub(crate) fn has_field(self, field: &str) -> bool {
        let read_only = match self {
            Self::Space => "TriggerIDs TriggerOtherUnitIDs",
            Self::Unit => {
                "DataHash HeadRevisionNum LastReleasedRevisionNum UpstreamUnitID UpstreamSpaceID UpstreamRevisionNum \
                 ValidationErrors ValidationWarnings ValidationPassed ValidationSkipped ValidationResults"
            }
            Self::Trigger => "Validating",
            Self::Channel => "Condition",
            Self::ServiceAccount => "UserID",
            Self::Link | Self::Filter => "",
        };
        self.is_writable(field)
            || contains_field(COMMON_READ_ONLY_FIELDS, field)
            || contains_field(read_only, field)
            || field == self.id_field()
    }
}

fn contains_field(fields: &str, field: &str) -> bool {
    fields.split_whitespace().any(|listed| listed == field)
}
