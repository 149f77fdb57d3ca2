//! `fogline map`.

use crate::support::*;

#[test]
fn map_draws_a_save_and_refuses_what_it_cannot_draw() {
    let sandbox = Sandbox::new();
    sandbox.run("run world --days 1 --save a");
    let picture = |arguments: &str| {
        sandbox.run(&format!("map a --out a.png {arguments}"));
        image::open(sandbox.path("a.png")).unwrap().into_rgb8()
    };
    let [world, known] = ["", &format!("--as {}", sandbox.tag())].map(|it| {
        picture(&format!("--width 200 {it}")).iter().map(|&it| u64::from(it)).sum::<u64>()
    });
    assert!(known < world * 3 / 4, "fog is dark: {known} of {world}");
    assert_eq!(picture("--width 60 --crop 2,2,20,10").dimensions(), (60, 30));

    for (arguments, status, message) in [
        ("--out ./a", 1, "would replace the save"),
        ("--out nowhere/b.png", 1, "cannot write nowhere/b.png"),
        ("--out b.png --as NOBODY", 1, "NOBODY"),
        ("--out b.png --crop 4294967295,0,9,9", 1, "is not a part of the map"),
        ("--out b.png --crop 0,0,0,9", 1, "is not a part of the map"),
        ("--out b.png --crop 1,2,3", 2, "four whole numbers"),
        ("--out b.png --width 4294967295", 1, "the limit is"),
    ] {
        assert_fails(&mut sandbox.command(&format!("map a {arguments}")), status, message);
    }
    assert!(!sandbox.path("b.png").exists());
}
