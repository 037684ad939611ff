//! What to open a device with.

use std::collections::BTreeSet;

use ash::vk;

use super::features::{self, DeviceInfo};
use super::support::Support;
use crate::description::{Form, Holds};
use crate::error::{ErrorKind, Result};
use crate::shader::{Shader, Source};

pub(super) const NULL_DESCRIPTOR: &str = "nullDescriptor";
pub(super) const BUFFER_DEVICE_ADDRESS: &str = "bufferDeviceAddress";
const MEMORY_MODEL: &str = "vulkanMemoryModel";
const DEVICE_SCOPE: &str = "vulkanMemoryModelDeviceScope";

/// The features and extensions to enable on a physical device, so that it can run some shaders.
#[derive(Clone, Debug)]
pub struct Needs {
    support: Support,
    features: BTreeSet<String>,
    extensions: BTreeSet<String>,
}

impl Needs {
    /// What these shaders need, in each of their forms that the device can run.
    ///
    /// If the device can run no form of one, the error names the shader and the missing feature, property or limit.
    ///
    /// # Safety
    ///
    /// The instance came from `entry`, and `physical` is one of its devices. Its `apiVersion` is at least the shaders'
    /// setting `vulkan`, which is 1.2 by default.
    pub unsafe fn of(
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        shaders: impl IntoIterator<Item = impl Source>,
    ) -> Result<Self> {
        // SAFETY: the caller promises the same.
        let mut needs = Self::none(unsafe { Support::of(entry, instance, physical) }?);
        needs.add(shaders)?;
        Ok(needs)
    }

    /// All that the device offers of what any shader for Vulkan 1.2 or later can need. It suits a host that chooses its
    /// shaders after it has opened the device.
    ///
    /// # Safety
    ///
    /// As for [`of`](Self::of), with an `apiVersion` of 1.2 or later.
    pub unsafe fn of_any_shader(
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
    ) -> Result<Self> {
        // SAFETY: the caller promises the same.
        let mut needs = Self::none(unsafe { Support::of(entry, instance, physical) }?);
        if vk::api_version_minor(needs.support.version) < 2 {
            return Err(ErrorKind::MissingVersion { minor: 2 }.into());
        }
        for feature in features::all() {
            needs.enable_if_offered(feature.name);
        }
        // `VK_KHR_acceleration_structure` depends on the first, and the second has no feature.
        for extension in ["VK_KHR_deferred_host_operations", "VK_EXT_shader_stencil_export"] {
            needs.extensions.extend(needs.support.extensions.get(extension).cloned());
        }
        Ok(needs)
    }

    /// Nothing yet. [`add`](Self::add) shaders to it.
    pub fn none(support: Support) -> Self {
        Self { support, features: BTreeSet::new(), extensions: BTreeSet::new() }
    }

    /// Adds what more shaders need, as from another module. It fails as [`of`](Self::of) does.
    pub fn add(&mut self, shaders: impl IntoIterator<Item = impl Source>) -> Result<()> {
        shaders.into_iter().try_for_each(|source| self.add_shader(&source.shader()))
    }

    fn add_shader(&mut self, shader: &Shader) -> Result<()> {
        for position in passing_forms(shader, |form| self.check_offered(form, shader))? {
            let form = &shader.forms()[position];
            self.features.extend(form.requires.features.iter().cloned());
            self.extensions.extend(form.requires.extensions.iter().cloned());
            let may_be_nil = |holds| matches!(holds, Holds::Texture(_) | Holds::AccelerationStructure);
            if form.bindings.iter().any(|binding| may_be_nil(binding.holds)) {
                self.enable_if_offered(NULL_DESCRIPTOR);
            }
        }
        self.add(shader.stages_before())
    }

    fn check_offered(&self, form: &Form, shader: &Shader) -> Result<()> {
        if form.wgpu.is_some() {
            return Err(ErrorKind::WrongTarget.into());
        }
        self.support.check(form, shader.stage())
    }

    fn enable_if_offered(&mut self, name: &str) {
        let Some(feature) = features::all().find(|feature| feature.name == name) else { return };
        let offered = &self.support.features;
        // Once the memory model is on, Vulkan forbids the device scope in every module, unless that is on too.
        if offered.contains(name) && (name != MEMORY_MODEL || offered.contains(DEVICE_SCOPE)) {
            self.features.insert(name.to_owned());
            let extension = feature.extension.filter(|_| !feature.is_core_in(2));
            self.extensions.extend(extension.and_then(|name| self.support.extensions.get(name)).cloned());
        }
    }

    /// Adds the features and extensions to those of `info`. Pass a reference to the result to `create_device`.
    ///
    /// Where the chain of `info` already has a struct that holds a feature, such as `VkPhysicalDeviceVulkan12Features`,
    /// the feature is turned on in that struct.
    ///
    /// # Safety
    ///
    /// `info` is valid, and the structs of its chain may be written, as those of `push_next` may.
    pub unsafe fn add_to<'a>(&self, info: vk::DeviceCreateInfo<'a>) -> DeviceInfo<'a> {
        // SAFETY: the caller promises the same.
        unsafe { DeviceInfo::new(info, &self.features, &self.extensions) }
    }

    /// The features to enable, by their names in Vulkan.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(String::as_str)
    }

    /// The device extensions to enable.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.extensions.iter().map(String::as_str)
    }

    /// What the device offers.
    pub fn support(&self) -> &Support {
        &self.support
    }

    /// The fastest form of a shader that the device can run with what is enabled.
    ///
    /// A dispatch takes a later form where this one cannot run its grid or its threadgroup.
    pub fn form(&self, shader: impl Source) -> Result<Form> {
        let shader = shader.shader();
        Ok(shader.forms()[self.forms(&shader)?[0]].clone())
    }

    /// The positions of the forms that can run. There is at least one.
    pub(super) fn forms(&self, shader: &Shader) -> Result<Vec<usize>> {
        passing_forms(shader, |form| {
            self.check_offered(form, shader)?;
            let features = form.requires.features.iter().filter(|name| !self.features.contains(*name));
            let extensions = form.requires.extensions.iter().filter(|name| !self.extensions.contains(*name));
            features.chain(extensions).next().map_or(Ok(()), |name| Err(ErrorKind::NotEnabled(name.clone()).into()))
        })
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }
}

fn passing_forms(shader: &Shader, check: impl Fn(&Form) -> Result<()>) -> Result<Vec<usize>> {
    passing(0..shader.forms().len(), |position| check(&shader.forms()[position]))
        .map_err(|error| error.of(shader.name()))
}

/// The forms that pass a check. If none does, the error is the last one's, since that form asks least.
pub(super) fn passing(
    forms: impl IntoIterator<Item = usize>,
    check: impl Fn(usize) -> Result<()>,
) -> Result<Vec<usize>> {
    let mut last = Ok(());
    let passed: Vec<usize> = forms
        .into_iter()
        .filter(|&form| {
            last = check(form);
            last.is_ok()
        })
        .collect();
    if passed.is_empty() { last.map(|()| passed) } else { Ok(passed) }
}
