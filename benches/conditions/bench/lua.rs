//! The condition in Lua 5.4, reading Rust's data in the two ways that mlua offers.

use std::rc::Rc;

use mlua::{AnyUserData, Function, Lua, UserData, UserDataFields};

use crate::workload::Court;

/// Integers, since Lua has no decimals and the script's comparisons are exact.
const THROUGH_FUNCTIONS: &str = "
    local is_reformed, treasury, stability, prestige = ...
    return function(realm)
        return is_reformed(realm) and treasury(realm) >= 5000000
            and (stability(realm) >= 3 or not (prestige(realm) >= -330000))
    end
";

const THROUGH_USERDATA: &str = "
    return function(realm)
        return realm.is_reformed and realm.treasury >= 5000000
            and (realm.stability >= 3 or not (realm.prestige >= -330000))
    end
";

impl UserData for Court {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("is_reformed", |_, it| Ok(it.is_reformed));
        fields.add_field_method_get("treasury", |_, it| Ok(it.treasury.raw()));
        fields.add_field_method_get("stability", |_, it| Ok(it.stability));
        fields.add_field_method_get("prestige", |_, it| Ok(it.prestige.raw()));
    }
}

/// Counts the courts that pass, with a Rust function for each field.
pub fn through_functions(lua: &Lua, courts: &[Court]) -> impl Fn() -> usize + use<> {
    let (count, courts) = (courts.len(), Rc::<[Court]>::from(courts));
    macro_rules! getter {
        ($($read:tt)*) => {{
            let courts = courts.clone();
            lua.create_function(move |_, realm: usize| Ok(courts[realm].$($read)*)).unwrap()
        }};
    }
    let getters = (
        getter!(is_reformed),
        getter!(treasury.raw()),
        getter!(stability),
        getter!(prestige.raw()),
    );
    let passes: Function = lua.load(THROUGH_FUNCTIONS).call(getters).unwrap();
    move || (0..count).filter(|&realm| passes.call(realm).unwrap()).count()
}

/// Counts the courts that pass, each wrapped as userdata beforehand.
pub fn through_userdata(lua: &Lua, courts: &[Court]) -> impl Fn() -> usize + use<> {
    let wrap = |court: &Court| lua.create_userdata(court.clone()).unwrap();
    let courts: Vec<AnyUserData> = courts.iter().map(wrap).collect();
    let passes: Function = lua.load(THROUGH_USERDATA).eval().unwrap();
    move || courts.iter().filter(|&court| passes.call(court).unwrap()).count()
}
