//! Reflection that release 0.1.0 wrote, for shaders of the examples and of `cases/`. Never regenerate it.

use std::fs;

use m2v_core::reflect::Reflection;
use serde_json::Value;

#[test]
fn stored_reflection_opens_whole() {
    let mut opened = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/released")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let reflection: Reflection = serde_json::from_str(&text).unwrap();
        let [stored, again] = [text, serde_json::to_string(&reflection).unwrap()];
        let [stored, mut again] = [stored, again].map(|text| serde_json::from_str::<Value>(&text).unwrap());
        // That release wrote no slots.
        for binding in again["bindings"].as_array_mut().unwrap() {
            assert_eq!(binding.as_object_mut().unwrap().remove("slot"), Some(Value::Null));
        }
        assert_eq!(stored, again, "{}", path.display());
        opened += 1;
    }
    assert!(opened > 0);
}
