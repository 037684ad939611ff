//! Translates some kernels of the library that `MLX_METALLIB` names.

fn main() {
    println!("cargo::rerun-if-env-changed=MLX_METALLIB");
    match std::env::var_os("MLX_METALLIB") {
        Some(path) => m2v_build::Build::new().file(path).compile(),
        None => println!("cargo::error=set MLX_METALLIB to the absolute path of mlx.metallib; see examples/README.md"),
    }
}
