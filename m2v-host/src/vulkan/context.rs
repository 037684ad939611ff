//! The device, and what every object of the library must know of it.

use std::sync::{Mutex, PoisonError};

use ash::vk;

use super::failed;
use super::needs::{NULL_DESCRIPTOR, Needs};
use crate::description::SamplerState;
use crate::error::Result;
use crate::numbers::BUFFER_ALIGNMENT;
use crate::window::{MOST_REACH, Reach};

pub(super) struct Context {
    pub device: ash::Device,
    pub needs: Needs,
    pub reach: Reach,
    pub has_null_descriptors: bool,
    samplers: Mutex<Vec<(SamplerState, vk::Sampler)>>,
}

impl Context {
    pub fn new(device: &ash::Device, needs: &Needs) -> Self {
        let support = needs.support();
        let reach = Reach {
            alignment: support.limit("minStorageBufferOffsetAlignment").max(BUFFER_ALIGNMENT),
            padding: BUFFER_ALIGNMENT,
            bytes: support.limit("maxStorageBufferRange").min(MOST_REACH),
        };
        let has_null_descriptors = needs.has(NULL_DESCRIPTOR);
        Self { device: device.clone(), needs: needs.clone(), reach, has_null_descriptors, samplers: Mutex::default() }
    }

    /// The one sampler with this state. Devices limit how many there may be.
    pub fn sampler(&self, state: SamplerState) -> Result<vk::Sampler> {
        let mut samplers = self.samplers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, sampler)) = samplers.iter().find(|(known, _)| *known == state) {
            return Ok(sampler);
        }
        let [u, v, w] = state.address_modes.map(vk::SamplerAddressMode::from_raw);
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(state.mag_filter))
            .min_filter(vk::Filter::from_raw(state.min_filter))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(state.mipmap_mode))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mip_lod_bias(state.mip_lod_bias)
            .anisotropy_enable(state.max_anisotropy.is_some())
            .max_anisotropy(state.max_anisotropy.unwrap_or(1.0))
            .compare_enable(state.compare_op.is_some())
            .compare_op(vk::CompareOp::from_raw(state.compare_op.unwrap_or(0)))
            .min_lod(state.min_lod)
            .max_lod(state.max_lod)
            .border_color(vk::BorderColor::from_raw(state.border_color))
            .unnormalized_coordinates(state.unnormalized_coordinates);
        let mode = vk::SamplerReductionMode::from_raw(state.reduction_mode);
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
        if mode != vk::SamplerReductionMode::WEIGHTED_AVERAGE {
            info = info.push_next(&mut reduction);
        }
        // SAFETY: the shader's requirements list the features that its samplers need.
        let sampler = unsafe { self.device.create_sampler(&info, None) }.map_err(failed("vkCreateSampler"))?;
        samplers.push((state, sampler));
        Ok(sampler)
    }

    /// # Safety
    ///
    /// `bufferDeviceAddress` is on, and the buffer and its memory were made for it.
    pub unsafe fn address_of(&self, buffer: vk::Buffer) -> vk::DeviceAddress {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        let handle = self.device.handle();
        // SAFETY: the command has the extension's name where that is on, and is otherwise in Vulkan 1.2.
        unsafe {
            if !self.needs.extensions().any(|name| name == "VK_KHR_buffer_device_address") {
                return self.device.get_buffer_device_address(&info);
            }
            let commands = ash::khr::buffer_device_address::DeviceFn::load(|name| {
                let command = (self.needs.support().get_device_proc_addr)(handle, name.as_ptr());
                command.map_or(std::ptr::null(), |command| command as _)
            });
            (commands.get_buffer_device_address_khr)(handle, &info)
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        for &(_, sampler) in &*self.samplers.get_mut().unwrap_or_else(PoisonError::into_inner) {
            // SAFETY: every layout and scratch that used it held this context.
            unsafe { self.device.destroy_sampler(sampler, None) };
        }
    }
}
