use super::gallery;
use crate::lab::Lab;
use crate::lab::viewer::Viewer;
use crate::math::{Random, Vec3};
use crate::{Bodies, Scene};
use serde_json::json;

fn run(lab: &mut Lab, seconds: f64) -> crate::Snapshot {
    lab.allow(seconds);
    assert!(lab.work(false, || false));
    lab.audit();
    lab.world().snapshot(Bodies::All)
}

fn editor() -> Scene {
    let counts = [("groups.special.count".into(), json!(200)), ("groups.simple.count".into(), json!(600))];
    gallery("fluid-editor").with_all(&counts).unwrap()
}

#[test]
fn sliders_that_jump_between_their_ends_never_halt_the_fluid() {
    let (mut lab, random) = (Lab::new(&editor()).unwrap(), &mut Random::new(1, "sliders"));
    let controls: Vec<_> =
        editor().spec.controls.iter().filter_map(|own| Some((own.path.clone(), [own.min?, own.max?]))).collect();
    for turn in 0..40 {
        let (path, ends) = &controls[turn % 6];
        lab.slide(path, ends[random.uniform(0.0, 2.0) as usize].into()).unwrap();
        lab.slide("groups.special.kernel", ["spiky", "cubic", "gaussian", "wendland"][turn / 3 % 4].into()).unwrap();
        let end = run(&mut lab, 1.0 / 30.0);
        assert_eq!((lab.halt(), end.steps), (None, turn as u64 + 1), "{path}");
        let leak = end.bodies.iter().find(|body| !(body.position[0].abs() < 2.01 && body.position[1] > -0.01));
        assert!(leak.is_none(), "{leak:?} is outside after {path}, in turn {turn}");
    }
    assert!(lab.world().clock().force_evaluations < 40 * 100);
}

#[test]
fn click_makes_a_simple_particle_special_and_a_drag_pulls_that_and_both_are_replayed() {
    let mut viewer = Viewer::new(&editor(), [800.0, 600.0]).unwrap();
    let before = run(&mut viewer.lab, 0.2);
    let [x, y] = viewer.camera().project(Vec3::new(-1.3, 0.8, 0.0));
    let pixel = [400.0 * (1.0 + x), 300.0 * (1.0 - y)];
    viewer.promote(pixel, 20.0).unwrap();
    let after = run(&mut viewer.lab, 0.0);
    assert_eq!((after.points, viewer.selected.as_deref()), (before.points + 1, Some("special/200")));
    assert!((after.energy.error - before.energy.error).abs() < 1e-6 && after.ledger.supplied.edits > 0.0);

    assert!(viewer.press(pixel, 6.0));
    viewer.drag([pixel[0] + 100.0, pixel[1] - 100.0]);
    run(&mut viewer.lab, 0.2);
    viewer.release();
    let end = run(&mut viewer.lab, 0.2);
    assert!(end.ledger.supplied.hand > 0.0);

    let mut copy = Lab::new(&editor()).unwrap();
    copy.replay(viewer.lab.history().1.to_vec()).unwrap();
    assert!(run(&mut copy, end.time) == end);
    for time in [0.3, end.time] {
        viewer.lab.seek(time);
        viewer.lab.work(false, || false);
    }
    assert!(viewer.lab.world().snapshot(Bodies::All) == end);
}
