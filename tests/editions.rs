//! A link that names a gallery scene must show the same thing for good, so a released scene never changes.

use kinelab::Scene;
use std::fs;

#[test]
fn gallery_scenes_are_as_they_were_released() {
    let ledger = fs::read_to_string("scenes/editions.txt").unwrap();
    let recorded: Vec<&str> = ledger.lines().filter(|line| !line.starts_with('#')).collect();
    let files = fs::read_dir("scenes").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut present: Vec<String> = files
        .filter_map(|file| {
            // The checksum is of the scene's meaning, so its layout is free to change.
            let name = file.strip_suffix(".json")?;
            let scene = Scene::parse(fs::read(format!("scenes/{file}")).unwrap(), name).unwrap();
            let compact = serde_json::from_str::<serde_json::Value>(&scene.to_json()).unwrap().to_string();
            Some(format!("{name} {:08x}", crc32fast::hash(compact.as_bytes())))
        })
        .collect();
    present.sort();
    assert!(
        present == recorded,
        "The gallery differs from scenes/editions.txt. To improve a released scene, leave it as it is, add NAME-v2.json, \
         and list that in topics.txt in its place. The gallery is now:\n{}\n",
        present.join("\n")
    );
}
