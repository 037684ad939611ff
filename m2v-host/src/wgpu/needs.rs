//! What to request a device with.

use wgpu::{Features, Limits};

use crate::description::Wgpu;
use crate::error::{Error, ErrorKind, Result, within};
use crate::shader::{Shader, Source};

/// The features and limits to request of an adapter, so that it can run some shaders.
#[derive(Clone, Debug)]
pub struct Needs {
    offered: (Features, Limits),
    features: Features,
    limits: Vec<(&'static str, u32)>,
}

impl Needs {
    /// What these shaders need. If the adapter lacks any of it, the error names the shader and the feature or limit.
    pub fn of(adapter: &wgpu::Adapter, shaders: impl IntoIterator<Item = impl Source>) -> Result<Self> {
        let offered = (adapter.features(), adapter.limits());
        let mut needs = Self { offered, features: Features::empty(), limits: Vec::new() };
        needs.add(shaders)?;
        Ok(needs)
    }

    /// Adds what more shaders need, as from another module.
    pub fn add(&mut self, shaders: impl IntoIterator<Item = impl Source>) -> Result<()> {
        for shader in shaders.into_iter().map(Shader::of) {
            let needs = check(&shader, self.offered.clone(), ErrorKind::MissingFeature)?;
            self.features =
                needs.features.iter().filter_map(|name| Features::from_name(name)).fold(self.features, Features::union);
            self.limits.extend(&needs.limits);
        }
        Ok(())
    }

    /// The features to request.
    pub fn features(&self) -> Features {
        self.features
    }

    /// These limits, raised as far as the shaders need.
    pub fn limits(&self, mut limits: Limits) -> Limits {
        for &(name, value) in &self.limits {
            if let Some(limit) = field(&mut limits, name) {
                *limit = value.max(*limit);
            }
        }
        limits
    }

    /// Adds the features and limits to those of a descriptor.
    pub fn add_to<'a>(&self, mut descriptor: wgpu::DeviceDescriptor<'a>) -> wgpu::DeviceDescriptor<'a> {
        descriptor.required_features |= self.features;
        descriptor.required_limits = self.limits(descriptor.required_limits);
        descriptor
    }
}

/// Gives what a shader needs, if that is within the features and limits. `lack` makes the error for a feature.
pub(super) fn check(
    shader: &Shader,
    (features, mut limits): (Features, Limits),
    lack: fn(String) -> ErrorKind,
) -> Result<&Wgpu> {
    let fail = |kind| Error::from(kind).of(shader.name());
    let needs = shader.forms()[0].wgpu.as_ref().ok_or_else(|| fail(ErrorKind::WrongTarget))?;
    let is_missing = |name: &&&str| Features::from_name(name).is_none_or(|feature| !features.contains(feature));
    if let Some(&name) = needs.features.iter().find(is_missing) {
        return Err(fail(lack(name.to_owned())));
    }
    for &(name, value) in &needs.limits {
        let offered = field(&mut limits, name).map_or(0, |limit| *limit);
        within(name, value.into(), offered.into()).map_err(|error| error.of(shader.name()))?;
    }
    Ok(needs)
}

fn field<'a>(limits: &'a mut Limits, name: &str) -> Option<&'a mut u32> {
    macro_rules! fields {
        ($($field:ident)*) => {
            match name {
                $(stringify!($field) => Some(&mut limits.$field),)*
                _ => None,
            }
        };
    }
    fields! {
        max_immediate_size max_samplers_per_shader_stage max_sampled_textures_per_shader_stage
        max_storage_textures_per_shader_stage max_storage_textures_in_vertex_stage max_storage_textures_in_fragment_stage
        max_storage_buffers_per_shader_stage max_storage_buffers_in_vertex_stage max_storage_buffers_in_fragment_stage
        max_uniform_buffers_per_shader_stage max_buffers_and_acceleration_structures_per_shader_stage
        max_compute_workgroup_storage_size max_compute_invocations_per_workgroup max_compute_workgroup_size_x
        max_vertex_attributes max_inter_stage_shader_variables max_color_attachments
    }
}

#[cfg(all(test, feature = "core"))]
#[test]
fn every_limit_and_feature_of_reflection_is_known() {
    use m2v_core::reflect::{WgpuFeature, WgpuLimit};
    for limit in WgpuLimit::ALL {
        assert_eq!(field(&mut Limits::default(), limit.name()).copied(), Some(limit.default_value()), "{limit:?}");
    }
    assert!(WgpuFeature::ALL.iter().all(|feature| Features::from_name(feature.name()).is_some()));
}
