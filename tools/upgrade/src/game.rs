/// The game as 0.1.0 played it. `source` has the scenario and the mods that the match names.
pub fn builder(source: &fogline::GameSource) -> Result<fogline::SimBuilder, fogline::GameError> {
    use fogline::Game;

    Ok(fogline::strategy::Strategy::load(source)?.builder())
}
