//! Translates the shaders under this crate.

fn main() {
    m2v_build::compile();
}
