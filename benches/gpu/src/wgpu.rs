//! Times the kernels through wgpu, beside both forms for Vulkan.

use m2v_core::Shader;
use m2v_tests::{Case, Source, Variant, from_bytes};
use m2v_verify::device::{Device, Error};

use crate::{assert_agree, time, workloads};

pub fn against_vulkan(device: &Device) -> Result<(), Error> {
    println!("| Kernel | wgpu, µs | Vulkan, emulated, µs | Vulkan, native, µs |\n|---|---|---|---|");
    for kernel in workloads::kernels() {
        let case =
            Case { source: Source::Corpus("mlx/mlx"), entry: kernel.entry.into(), ..Case::new("", kernel.launch) };
        let translation = case.translate(&case.folded(Variant::Wgpu.options())).expect("the corpus is there");
        let for_wgpu = translation.expect("it translates").shader;
        let result =
            |shader| Ok::<_, Error>(from_bytes::<f32>(&device.run(shader, &case.launch)?.buffers[&kernel.output]));
        assert_agree(kernel.twin.name, &result(&for_wgpu)?, &result(&kernel.native)?);

        let time = |shader: &Shader| time(device, shader, &case.launch).map(|time| format!("{time:.0}"));
        let emulated = kernel.emulated.as_ref().map(time).transpose()?.unwrap_or_default();
        println!("| `{}` | {} | {emulated} | {} |", kernel.twin.name, time(&for_wgpu)?, time(&kernel.native)?);
    }
    Ok(())
}
