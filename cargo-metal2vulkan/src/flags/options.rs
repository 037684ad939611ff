//! A flag for each row of `m2v-build`'s table of options.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use m2v_build::driver::{Fixed, OPTIONS, SWITCHES, Spelling, Switches, Syntax};
use m2v_build::{Override, Value};

use super::assignment;

/// What the flags of the translation options set.
pub struct OptionFlags(pub Override);

fn argument(option: &Spelling) -> Arg {
    let flag =
        Arg::new(option.flag).long(option.flag).short(option.letter).help(option.help).help_heading(option.heading);
    let Some(value_name) = option.value_name else { return flag.action(ArgAction::SetTrue) };
    let repeatable = flag.value_name(value_name).action(ArgAction::Append);
    match option.syntax {
        Syntax::OneOf(names, _) => repeatable.action(ArgAction::Set).value_parser(PossibleValuesParser::new(names())),
        Syntax::SomeOf(names, _) => {
            repeatable.value_parser(PossibleValuesParser::new(names())).value_delimiter(',').hide_possible_values(true)
        }
        Syntax::Paths(_) => repeatable.value_parser(value_parser!(PathBuf)),
        Syntax::Strings(_) => repeatable,
        Syntax::Constants => repeatable.value_parser(assignment::<Value>),
        Syntax::Fixed(option) => {
            repeatable.value_parser(move |text: &str| Fixed::default().add(option, text).map(|()| text.to_owned()))
        }
    }
}

fn values<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, flag: &str) -> Vec<T> {
    matches.get_many(flag).into_iter().flatten().cloned().collect()
}

impl clap::Args for OptionFlags {
    fn augment_args(command: Command) -> Command {
        command.args(OPTIONS.iter().map(argument)).mut_arg("link-function", |flag| flag.requires("link"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Override::new());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let rule = &mut self.0;
        for &Spelling { flag, value_name, syntax, .. } in OPTIONS {
            match syntax {
                Syntax::OneOf(_, set) if value_name.is_none() => {
                    if matches.get_flag(flag) {
                        set(rule, if flag.starts_with("no-") { "false" } else { "true" });
                    }
                }
                Syntax::OneOf(_, store) | Syntax::SomeOf(_, store) | Syntax::Strings(store) => {
                    for text in values::<String>(matches, flag) {
                        store(rule, &text);
                    }
                }
                Syntax::Paths(add) => {
                    for path in values(matches, flag) {
                        add(rule, path);
                    }
                }
                Syntax::Fixed(option) => {
                    for text in values::<String>(matches, flag) {
                        rule.fixed.add(option, &text).expect("the value was checked");
                    }
                }
                Syntax::Constants => {
                    for (key, value) in values::<(String, Value)>(matches, flag) {
                        rule.constant(key, value);
                    }
                }
            }
        }
        Ok(())
    }
}

/// What the flags of the switches set.
pub struct SwitchFlags(pub Switches);

impl clap::Args for SwitchFlags {
    fn augment_args(command: Command) -> Command {
        let flags = SWITCHES.iter().map(|switch| Arg::new(switch.key).long(switch.key).help(switch.help));
        command.args(flags.map(|flag| flag.action(ArgAction::SetTrue)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SwitchFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Switches::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        // A flag that is absent leaves the switch as the manifest has it.
        for switch in SWITCHES.iter().filter(|switch| matches.get_flag(switch.key)) {
            *(switch.field)(&mut self.0) = Some(true);
        }
        Ok(())
    }
}
