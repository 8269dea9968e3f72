//! Derives each `create` subcommand's flags from its function's parameters. The function is loaded only when that
//! subcommand is parsed or its help is printed.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use cubfn_commands::LOCATION_PARAMETERS;
use cubfn_commands::create::CreateKind;
use cubfn_model::Argument;
use cubfn_model::descriptor::{Parameter, ValueType};

use crate::options::WriteFlags;

/// The ID of the `ArgGroup` that holds the function's arguments.
const ARGUMENTS: &str = "arguments";
/// Distinguishes the positional CLUSTER from the global `--cluster`.
const CLUSTER_ID: &str = "cluster-name";

pub struct Flags {
    pub arguments: Vec<Argument>,
    pub write: WriteFlags,
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.defer(|command| WriteFlags::augment_args(add_parameters(command)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn add_parameters(command: Command) -> Command {
    let kind = CreateKind::ALL.into_iter().find(|kind| kind.name() == command.get_name());
    // A load error is reported when the command runs.
    let Some(Ok(parameters)) = kind.map(CreateKind::load_parameters) else {
        return command.arg(Arg::new("unread").num_args(0..).allow_hyphen_values(true).hide(true));
    };
    let command = command.group(clap::ArgGroup::new(ARGUMENTS).multiple(true));
    let has_cluster_parameter = parameters.iter().any(|parameter| parameter.name == "cluster");
    parameters.leak().iter().fold(command, |command, parameter| match parameter.name.as_str() {
        "cluster" => command.arg(build_positional(CLUSTER_ID, "CLUSTER", parameter).required(true)),
        "name" if has_cluster_parameter => {
            command.arg(build_positional("name", "NAME", parameter).required_unless_present("cluster"))
        }
        "name" => command.arg(build_positional("name", "NAME", parameter).required(true)),
        name if LOCATION_PARAMETERS.contains(&name) => command.mut_args(|flag| match flag.get_id() == name {
            true => flag.help(&parameter.description).help_heading(None::<&str>).display_order(0),
            false => flag,
        }),
        _ => command.arg(build_flag(parameter)),
    })
}

fn build_positional(id: &'static str, value_name: &'static str, parameter: &Parameter) -> Arg {
    Arg::new(id).value_name(value_name).help(&parameter.description).group(ARGUMENTS)
}

fn build_flag(parameter: &'static Parameter) -> Arg {
    let name = parameter.name.as_str();
    let flag = Arg::new(name).long(name).help(&parameter.description).required(parameter.required).group(ARGUMENTS);
    match &parameter.value_type {
        ValueType::Boolean => flag
            .value_parser(value_parser!(bool))
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL")
            .hide_possible_values(true),
        ValueType::Integer => flag.value_parser(value_parser!(i64)).allow_negative_numbers(true).value_name("N"),
        ValueType::TextList => flag.action(ArgAction::Append).value_name("A,B"),
        ValueType::Choice(choices) => {
            flag.value_parser(PossibleValuesParser::new(choices.iter().map(String::as_str))).value_name("CHOICE")
        }
        ValueType::Text | ValueType::Cel => flag.value_name("TEXT"),
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let present = matches.try_get_many::<clap::Id>(ARGUMENTS).ok().flatten().into_iter().flatten();
        let mut ids: Vec<_> = present.map(clap::Id::as_str).collect();
        // Sorting also puts CLUSTER before NAME.
        ids.sort_unstable();
        ids.dedup();
        let argument = |id: &str| {
            let values: Vec<_> =
                matches.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy()).collect();
            // Passed unnamed, so that with `--cluster` the single positional binds to `name`.
            let is_positional = id == CLUSTER_ID || id == "name";
            Argument { name: (!is_positional).then(|| id.into()), value: values.join(",").into() }
        };
        Ok(Self { arguments: ids.into_iter().map(argument).collect(), write: WriteFlags::from_arg_matches(matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
