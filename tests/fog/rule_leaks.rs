//! Leaks through a game's own rules, each planted in a game that has none, and their declarations.

use fogline::script::Files;
use fogline::testing::{AuditError, Leak, audit};
use fogline::*;
use serde::{Deserialize, Serialize};

const UR: Faction = Faction::new(0);
const KISH: Faction = Faction::new(1);

#[derive(Kind)]
struct City;

#[derive(Kind)]
struct Unit;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Unit)]
#[know(seen)]
struct Troop {
    #[owner]
    owner: Faction,
    position: u32,
    #[know(owner)]
    supplies: u32,
    #[know(never)]
    is_traitor: bool,
}

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(City)]
#[know(public)]
struct Vault {
    #[know(owner)]
    gold: Decimal,
    fame: Decimal,
}

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Board {
    positions: Vec<u32>,
    number: u32,
    #[know(never)]
    draft: u32,
}

impl Modified for City {
    type Slots = [i32; 4];
}

/// Ur sees its own troop and one of Kish's five.
fn set_up(world: &mut World) {
    for index in 0..6_u32 {
        let owner = if index == 0 { UR } else { KISH };
        let troop = Troop { owner, position: index * 10, supplies: index + 1, is_traitor: false };
        let id = world.spawn(u64::from(index), "troop", troop);
        if index == 1 {
            world.reveal(id, UR, Level::SEEN);
        }
    }
    for (index, gold) in [(0, 5), (1, 50), (2, 500)] {
        let vault = Vault { gold: Decimal::from_int(gold), fame: Decimal::ZERO };
        world.insert(PublicId::<City>::new(index), vault);
    }
}

fn wander(row: &mut Row<Unit>, troop: &mut Troop) {
    troop.position += row.dice("wander").below(3) as u32;
}

fn game() -> SimBuilder {
    Sim::builder()
        .factions(["Ur", "Kish", "Uruk"])
        .faction_kind::<City>()
        .known_to_all::<City>(Level::PUBLIC)
        .component::<Troop>()
        .component::<Vault>()
        .resource(Board::default())
        .set_up(set_up)
        .system(Rate::Daily, wander)
}

/// Asserts that an audit of one day asks for exactly these lines, and passes once it has them.
#[track_caller]
fn assert_leaks(game: impl Fn() -> SimBuilder, lines: &[&str]) -> Leak {
    let leak = match audit("Ur", 1, &game) {
        Err(AuditError::Leak(leak)) => *leak,
        other => panic!("{other:?}"),
    };
    assert_eq!(leak.declarations, lines, "{leak}");
    assert!(lines.iter().all(|line| leak.to_string().lines().any(|it| it == *line)), "{leak}");
    let declared = audit("Ur", 1, || game().discloses(&lines.join("\n")));
    let declared = declared.unwrap_or_else(|error| panic!("{error}"));
    assert!(declared.lasting_ticks == 31 && declared.disclosures > 0, "{declared}");
    leak
}

fn supplies(troops: &Query<&Troop>) -> u32 {
    troops.iter().map(|(_, it)| it.supplies * it.supplies).sum()
}

fn post_supplies(troops: Query<&Troop>, mut board: ResMut<Board>) {
    board.number = supplies(&troops);
}

const POSTED: &str = "troop.supplies, unit -> system post_supplies -> board.number";

#[test]
fn the_game_without_a_planted_leak_passes_whole_rounds() {
    let found = audit("Ur", 100, game).unwrap();
    assert_eq!((found.lasting_ticks, found.disclosures, found.trials_abandoned), (62, 0, 0));
}

#[test]
fn a_system_that_publishes_every_position_is_named() {
    fn broadcast(troops: Query<&Troop>, mut board: ResMut<Board>) {
        board.positions = troops.iter().map(|(_, it)| it.position).collect();
    }
    let line = "troop.position, unit -> system broadcast -> board.positions";
    let leak = assert_leaks(|| game().system(Rate::Daily, broadcast), &[line]);
    assert_eq!(
        (leak.hidden.as_deref(), leak.carrier.as_deref(), &*leak.field, leak.tick),
        (Some("troop.position"), Some("system broadcast"), "board.positions", Tick(1))
    );
    assert_ne!(leak.values[0], leak.values[1]);
}

#[test]
fn a_monthly_system_is_caught() {
    let leak = assert_leaks(|| game().system(Rate::Monthly, post_supplies), &[POSTED]);
    assert_eq!(leak.tick, Tick(31));
}

#[test]
fn a_daily_system_that_leaks_on_one_day_of_the_month_is_caught() {
    fn audit_vaults(vaults: Query<&Vault>, mut board: ResMut<Board>, now: Now) {
        if now.date().day == 17 {
            board.number = vaults.iter().map(|(_, it)| it.gold.floor().pow(2) as u32).sum();
        }
    }
    let line = "vault.gold -> system audit_vaults -> board.number";
    assert_leaks(|| game().system(Rate::Daily, audit_vaults), &[line]);
}

#[test]
fn a_system_that_runs_between_rounds_is_caught() {
    let error = audit("Ur", 50, || game().system(Rate::Days(45), post_supplies)).unwrap_err();
    let start = "a leak on tick 45, in the view: `system post_supplies` carries the hidden `troop.supplies`";
    assert!(error.to_string().starts_with(start), "{error}");
}

#[test]
fn a_command_that_no_ai_gives_is_caught() {
    #[derive(Command, Clone, Debug, PartialEq)]
    struct Inquire;
    impl Command for Inquire {
        type Refusal = super::toy::No;

        fn check(&self, _: &View) -> Result<(), Self::Refusal> {
            Ok(())
        }

        fn apply(&self, world: &mut World, _: &Issuer) {
            let traitors = world.search(|it: &Troop| it.is_traitor).len();
            world.resource_mut::<Board>().number = traitors as u32;
        }
    }
    let line = "troop.is_traitor -> command inquire -> board.number";
    assert_leaks(|| game().command::<Inquire>(), &[line]);
}

#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
struct Rumour(Decimal);

fn gold_of_kish(vaults: &Query<&Vault>) -> Rumour {
    Rumour(vaults.get(PublicId::<City>::new(1)).unwrap().gold)
}

fn spread(rumours: Events<Rumour>, mut board: ResMut<Board>) {
    rumours.iter().for_each(|it| board.number = it.0.raw() as u32);
}

#[test]
fn an_event_s_handler_is_caught() {
    let gossip =
        |vaults: Query<&Vault>, mut deferred: Deferred| deferred.emit(gold_of_kish(&vaults));
    let line = "vault.gold -> system spread -> board.number";
    assert_leaks(|| game().system(Rate::Weekly, gossip).on::<Rumour, _>(spread), &[line]);
}

#[test]
fn a_timer_that_tells_days_later_is_followed() {
    fn write_home(vaults: Query<&Vault>, mut deferred: Deferred, now: Now) {
        deferred.schedule(now.in_days(9), gold_of_kish(&vaults));
    }
    assert_leaks(
        || game().system(Rate::Weekly, write_home).on::<Rumour, _>(spread),
        &[
            "timer.rumour -> system spread -> board.number",
            "vault.gold -> system write_home -> timer.rumour",
        ],
    );
}

fn draft(troops: Query<&Troop>, mut board: ResMut<Board>) {
    board.draft = supplies(&troops);
}

fn publish(mut board: ResMut<Board>) {
    board.number = board.draft;
}

const DRAFTED: &str = "troop.supplies, unit -> system draft -> board.draft";
const PUBLISHED: &str = "board.draft -> system publish -> board.number";

fn drafting() -> SimBuilder {
    game().system(Rate::Days(10), draft).system(Rate::Monthly, publish)
}

#[test]
fn a_copy_to_another_hidden_field_that_is_shown_later_is_followed() {
    assert_leaks(drafting, &[DRAFTED, PUBLISHED]);
}

#[test]
fn a_declared_field_cannot_pass_another_on() {
    let leak = assert_leaks(|| drafting().discloses(PUBLISHED), &[DRAFTED]);
    assert_eq!((leak.hidden.as_deref(), &*leak.field), (Some("troop.supplies"), "board.draft"));
}

#[test]
fn a_count_of_hidden_entities_is_caught() {
    fn census(mut deferred: Deferred) {
        deferred.write(|world| {
            world.resource_mut::<Board>().number = world.all::<Unit>().count() as u32
        });
    }
    let leak = assert_leaks(
        || game().system(Rate::Daily, census),
        &["unit -> system census -> board.number"],
    );
    assert_eq!(leak.hidden.as_deref(), Some("unit"));
}

#[test]
fn a_death_in_plain_view_for_a_hidden_reason_is_caught() {
    fn purge(row: &mut Row<Unit>, troop: &Troop) {
        let id = row.id();
        if troop.is_traitor {
            row.despawn(id);
        }
    }
    assert_leaks(
        || game().system(Rate::Daily, purge),
        &["troop.is_traitor -> system purge -> unit"],
    );
}

#[test]
fn a_modifier_from_a_secret_effect_is_caught() {
    const GLORY: Modifier<City> = Modifier::new("glory", Decimal::ZERO);
    fn shine(_: &mut Row<City>, (vault, modifiers): (&mut Vault, &Modifiers<City>)) {
        vault.fame += modifiers.get(GLORY);
    }
    let game = || {
        game()
            .modifier(GLORY)
            .effect(EffectTemplate::new("cult").add(GLORY, Decimal::ONE))
            .set_up(|world| {
                world.add_effect(PublicId::<City>::new(1), Effect::new("cult")).unwrap()
            })
            .system(Rate::Monthly, shine)
    };
    assert_leaks(game, &["city.effects.active -> system shine -> vault.fame"]);
}

#[test]
fn sight_that_goes_by_a_secret_is_caught_and_sight_that_goes_by_position_is_not() {
    fn informers(world: &Settled, sight: &mut Sight) {
        for (id, troop) in world.values::<Troop>().iter() {
            let level = if troop.is_traitor { Level::SEEN } else { Level::UNKNOWN };
            sight.of(id).grant(level, UR);
        }
    }
    fn towers(world: &Settled, sight: &mut Sight) {
        for (id, troop) in world.values::<Troop>().iter() {
            let level = if troop.position % 16 < 4 { Level::SEEN } else { Level::UNKNOWN };
            sight.of(id).grant(level, UR);
        }
    }
    let line = "troop.is_traitor -> sight informers -> unit.knowledge";
    assert_leaks(|| game().sight(towers).sight(informers), &[line]);
}

#[test]
fn a_reveal_for_a_hidden_reason_is_caught() {
    fn defect(row: &mut Row<Unit>, troop: &Troop) {
        let id = row.id();
        if troop.is_traitor {
            row.write(move |world| _ = world.reveal(id, UR, Level::SEEN));
        }
    }
    let line = "troop.is_traitor -> system defect -> unit.knowledge";
    assert_leaks(|| game().system(Rate::Daily, defect), &[line]);
}

const BOAST: &str = "on_monthly = { if = { limit = { gold = 100 } add_fame = 1 } }";
const BOASTED: &str = "vault.gold -> on-action on_monthly -> vault.fame";

/// The game with scripts, from layers of named files.
fn scripted(layers: &[&[(&str, &str)]]) -> SimBuilder {
    let mut files = Files::default();
    layers.iter().for_each(|layer| files.add_texts("a mod", layer.iter().copied()));
    game().script_scope::<City>("city").scripts(files).keywords(|words| {
        words.field("gold", field!(Vault.gold)).about("Its gold.");
        let add = |world: &mut World, city: PublicId<City>, fame: Decimal| {
            world.get_mut::<Vault>(city).unwrap().fame += fame;
        };
        words.effect("add_fame", add).about("Adds fame.");
        words.pulse::<City>("on_monthly", 10);
    })
}

#[test]
fn a_script_is_named_and_its_mod_can_declare_it() {
    let script = ("common/on_actions/boast.txt", BOAST);
    assert_leaks(|| scripted(&[&[script]]), &[BOASTED]);
    let declared = [script, ("common/disclosures/boast.txt", BOASTED)];
    assert!(audit("Ur", 1, || scripted(&[&declared])).unwrap().disclosures > 0);
    let removed = [("common/on_actions/boast.txt", "")];
    assert_eq!(audit("Ur", 1, || scripted(&[&declared, &removed])).unwrap().disclosures, 0);
}

#[test]
fn a_file_of_disclosures_is_only_so_large() {
    let folder = tempfile::tempdir().unwrap();
    let disclosures = folder.path().join("common/disclosures");
    std::fs::create_dir_all(&disclosures).unwrap();
    std::fs::File::create(disclosures.join("a.txt")).unwrap().set_len((64 << 20) + 1).unwrap();
    let mut files = Files::default();
    files.add_folder(folder.path()).unwrap();
    let error = audit("Ur", 1, || scripted(&[]).scripts(files.clone())).unwrap_err().to_string();
    assert!(error.contains("a.txt") && error.contains("64 MiB"), "{error}");
}

#[test]
fn an_event_that_another_script_fires_is_named_itself() {
    let action = ("common/on_actions/a.txt", "on_monthly = { events = { feast } }");
    let event = "city_event = { id = feast is_triggered_only = yes hidden = yes
        trigger = { gold = 100 } immediate = { add_fame = 1 } option = { name = a } }";
    let line = "vault.gold -> event feast -> vault.fame";
    assert_leaks(|| scripted(&[&[action, ("events/a.txt", event)]]), &[line]);
}

#[test]
fn a_delayed_event_needs_a_line_only_if_a_secret_sends_it() {
    let event = (
        "events/a.txt",
        "city_event = { id = news is_triggered_only = yes option = { name = a } }",
    );
    let open = "on_monthly = { city_event = { id = news days = 3 } }";
    let found =
        audit("Ur", 1, || scripted(&[&[event, ("common/on_actions/a.txt", open)]])).unwrap();
    assert_eq!((found.lasting_ticks, found.disclosures), (31, 0));
    let secret = "on_monthly = { if = { limit = { gold = 100 } every_city = { city_event = { id = news days = 300 } } } }";
    let error =
        audit("Ur", 1, || scripted(&[&[event, ("common/on_actions/a.txt", secret)]])).unwrap_err();
    let line = "vault.gold -> on-action on_monthly -> city.agenda.waiting";
    assert!(error.to_string().ends_with(line), "{error}");
}

#[test]
fn the_manual_has_the_starter_game_s_list() {
    let list = include_str!("../../src/strategy/disclosures.txt");
    assert!(include_str!("../../docs/starter-game.md").contains(list));
}

#[test]
fn a_declaration_masks_no_other_hidden_field() {
    fn post_more(troops: Query<&Troop>, mut board: ResMut<Board>, now: Now) {
        let traitors = troops.iter().filter(|(_, it)| it.is_traitor && now.date().day == 20);
        board.number = supplies(&troops) + traitors.count() as u32;
    }
    let declared = "troop.supplies, unit -> system post_more -> board.number";
    let line = "troop.is_traitor -> system post_more -> board.number";
    assert_leaks(|| game().system(Rate::Daily, post_more).discloses(declared), &[line]);
}

#[test]
fn a_declaration_masks_no_other_carrier() {
    fn post_again(troops: Query<&Troop>, mut board: ResMut<Board>) {
        board.number += supplies(&troops);
    }
    let game = || game().system(Rate::Daily, post_supplies).system(Rate::Monthly, post_again);
    let line = "troop.supplies, unit -> system post_again -> board.number";
    assert_leaks(|| game().discloses(POSTED), &[line]);
}

#[test]
fn a_declaration_masks_no_other_shown_field() {
    fn post_both(troops: Query<&Troop>, mut board: ResMut<Board>) {
        (board.number, board.positions) = (supplies(&troops), vec![supplies(&troops)]);
    }
    let declared = "troop.supplies, unit -> system post_both -> board.number";
    let line = "troop.supplies, unit -> system post_both -> board.positions";
    assert_leaks(|| game().system(Rate::Daily, post_both).discloses(declared), &[line]);
}

#[test]
fn a_rule_that_reads_only_what_was_disclosed_needs_no_line() {
    fn echo(mut board: ResMut<Board>) {
        board.positions = vec![board.number];
    }
    assert_leaks(|| game().system(Rate::Daily, post_supplies).system(Rate::Daily, echo), &[POSTED]);
}

#[test]
fn a_rule_that_panics_at_a_changed_value_hides_no_leak() {
    fn loyal(_: &mut Row<Unit>, troop: &Troop) {
        assert!(!troop.is_traitor, "planted, and caught by the audit");
    }
    let game = || game().system(Rate::Daily, loyal).system(Rate::Monthly, post_supplies);
    assert_leaks(game, &[POSTED]);
    assert_eq!(audit("Ur", 1, || game().discloses(POSTED)).unwrap().trials_abandoned, 1);
}

#[test]
fn a_line_that_names_nothing_is_an_error() {
    let error = |game: &dyn Fn() -> SimBuilder| match audit("Ur", 1, game) {
        Err(error @ AuditError::Declaration { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    };
    for (line, problem) in [
        (
            "troop.suplies -> system wander -> board.number",
            "no field `troop.suplies`; the nearest is `troop.supplies`",
        ),
        (
            "troop.supplies -> system wonder -> board.number",
            "no carrier `system wonder`; the nearest is `system wander`",
        ),
        ("troop.supplies -> command wander -> board.number", "no carrier `command wander`"),
        ("troop.supplies -> system wander -> board.*", "there are no wildcards"),
        ("troop.supplies -> system wander ->", "no field ``"),
        ("troop.supplies -> board.number", "HIDDEN FIELDS -> CARRIER -> SHOWN FIELDS"),
    ] {
        let error = error(&|| game().discloses(line));
        assert!(error.contains(line) && error.contains(problem), "{error}");
    }
    let file = ("common/disclosures/a.txt", "# A comment.\nvault.gold -> event none -> vault.fame");
    let error = error(&|| scripted(&[&[file]]));
    assert!(error.starts_with("common/disclosures/a.txt:2: the game has no carrier"), "{error}");
}
