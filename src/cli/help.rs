//! Parses the arguments, and keeps the viewer out of the help of a game that does not have it.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgGroup, Command, CommandFactory, Parser};

use super::subcommands::Arguments;

/// Parses the arguments. `has_viewer` may have to load the game, so it is called only when help or a list
/// of flags is about to be printed. The viewer's flags are accepted either way.
pub(super) fn parse(
    arguments: &[OsString],
    has_viewer: impl FnOnce() -> bool,
) -> Result<Arguments, clap::Error> {
    Arguments::try_parse_from(arguments).map_err(|error| {
        let lists_flags =
            matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::MissingRequiredArgument);
        if !lists_flags || has_viewer() {
            return error;
        }
        without_viewer(Arguments::command()).try_get_matches_from(arguments).err().unwrap_or(error)
    })
}

fn without_viewer(command: Command) -> Command {
    let hide = |flag: Arg| flag.hide(true);
    let hide_view = |command: Command| command.mut_arg("view", hide).mut_arg("no_open", hide);
    let one_speed = |command: Command| {
        let help = "The speed; a state folder keeps its own until this changes [default: 10]";
        command.mut_arg("days_per_second", |flag| flag.help(help))
    };
    // A required group lists even its hidden flags.
    let without_view = |group: ArgGroup| {
        let flags = group.get_args().filter(|flag| *flag != "view");
        ArgGroup::new(group.get_id()).args(flags).multiple(true).required(true)
    };
    command
        .mut_subcommand("serve", one_speed)
        .mut_subcommand("replay", hide_view)
        .mut_subcommand("play", |play| {
            one_speed(play)
                .about("Host a match that friends can join, and take part in it from a console")
                .mut_arg("no_open", hide)
                .mut_arg("no_view", hide)
        })
        .mut_subcommand("join", |join| {
            hide_view(join).mut_group("purpose", without_view).mut_arg("ask", |flag| {
                flag.help("If the seat needs the operator's consent, wait for it")
            })
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str, has_viewer: impl FnOnce() -> bool) -> Result<Arguments, clap::Error> {
        let words = ["game"].into_iter().chain(line.split(' '));
        parse(&Vec::from_iter(words.map(OsString::from)), has_viewer)
    }

    #[test]
    fn help_offers_the_viewer_only_to_a_game_that_has_it() {
        let lines = [
            "--help",
            "help play",
            "play -h",
            "serve --help",
            "join --help",
            "replay --help",
            "join 7777",
        ];
        for line in lines {
            for has_viewer in [true, false] {
                let text = parse_line(line, || has_viewer).err().unwrap().to_string();
                let offers = ["--view", "--no-open", "--no-view", "browser", "a map"];
                assert_eq!(offers.iter().any(|it| text.contains(it)), has_viewer, "{line}: {text}");
            }
        }
    }

    #[test]
    fn valid_arguments_are_parsed_without_loading_the_game() {
        assert!(parse_line("play --no-view", || unreachable!()).is_ok());
    }

    #[cfg(feature = "viewer")]
    #[test]
    fn the_viewer_draws_only_games_that_are_built_on_the_starter_game() {
        use crate::cli::browser::can_draw;
        use crate::cli::support::game::GameLoader;
        use crate::strategy::{Map, Scenario};
        use crate::{Game, GameError, GameSource, Settled, Sim, SimBuilder};

        struct Other<const HAS_MAP: bool>;

        impl<const HAS_MAP: bool> Game for Other<HAS_MAP> {
            fn load(_: &GameSource) -> Result<Self, GameError> {
                Ok(Self)
            }

            fn builder(&self) -> SimBuilder {
                if HAS_MAP {
                    let map = Map::new(Scenario::empty("1444.11.11".parse().unwrap()).into());
                    Sim::builder().content_with_digest(map, &[])
                } else {
                    Sim::builder().factions(["A"])
                }
            }

            fn seats(&self) -> Vec<String> {
                Vec::new()
            }

            fn summary(&self, _: Settled<'_>) -> Vec<(&'static str, u64)> {
                Vec::new()
            }
        }

        let games = [GameLoader::of::<Other<true>>(), GameLoader::of::<Other<false>>()];
        assert_eq!(games.map(can_draw), [true, false]);
    }
}
