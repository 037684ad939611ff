//! Fills the descriptors of textures, samplers and input attachments.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ash::vk;
use m2v_core::reflect::{self, Binding, DescriptorType, Handle, ScalarType, ViewType};

use super::error::{Error, LaunchError};
use super::image::{self, Image};
use super::job::{Job, Staging, create};
use super::launch::Arguments;
use super::numbers::binding::{FIRST_SAMPLER, FIRST_TEXTURE};
use super::texture::{PixelFormat, Sampler, Texture};

enum Written {
    Image(Image),
    Buffer(vk::Buffer, Staging),
}

/// One stage's textures on the device.
#[derive(Default)]
pub(super) struct Handles {
    /// The draw's colour targets.
    pub attachments: Vec<vk::ImageView>,
    /// The attachments of the pass before.
    pub rendered: Vec<Image>,
    written: BTreeMap<u32, Written>,
    downloads: BTreeMap<u32, Staging>,
}

impl Handles {
    /// Completes `write` and performs it.
    pub fn write(
        &mut self,
        job: &mut Job,
        write: vk::WriteDescriptorSet,
        binding: &Binding,
        arguments: &Arguments,
    ) -> Result<(), Error> {
        let unbound = || LaunchError::Unbound(binding.name.clone());
        // Metal lets a host leave these unset, where Vulkan wants some descriptor.
        let may_be_unset = binding.optional || binding.count > 1;
        let is_storage =
            matches!(binding.descriptor, DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer);
        let image_info = |view| vk::DescriptorImageInfo::default().image_view(view).image_layout(image::LAYOUT);
        let sampler_info = |sampler| vk::DescriptorImageInfo::default().sampler(sampler);
        let mut images = Vec::new();
        let mut texel_buffers = Vec::new();
        for number in binding.binding..binding.binding + binding.count {
            match &binding.handle {
                Some(Handle::Texture(needed)) => {
                    let slot = number - FIRST_TEXTURE;
                    if arguments.null_textures.contains(&slot) {
                        match needed.view {
                            ViewType::Buffer => texel_buffers.push(vk::BufferView::null()),
                            _ => images.push(image_info(vk::ImageView::null())),
                        }
                        continue;
                    }
                    if let Some(&target) = arguments.rendered.get(&slot) {
                        let image = self.rendered.get(target).ok_or_else(unbound)?.without_stencil();
                        images.push(image_info(image.view(job, needed.view)?));
                        continue;
                    }
                    let given = arguments.textures.get(&slot).map(Cow::Borrowed);
                    let texture =
                        given.or_else(|| may_be_unset.then(|| Cow::Owned(placeholder(needed)))).ok_or_else(unbound)?;
                    if needed.view == ViewType::Buffer {
                        texel_buffers.push(self.texel_buffer(job, is_storage, slot, &texture)?);
                    } else {
                        images.push(image_info(self.image(job, is_storage, slot, &texture)?.view(job, needed.view)?));
                    }
                }
                Some(Handle::Sampler(needed)) => {
                    let given = arguments.samplers.get(&(number - FIRST_SAMPLER)).copied();
                    let sampler = given.or(may_be_unset.then(Sampler::default)).ok_or_else(unbound)?;
                    images.push(sampler_info(image::sampler(job, &sampler, needed.compares)?));
                }
                Some(Handle::StaticSampler(state)) => images.push(sampler_info(image::static_sampler(job, state)?)),
                Some(Handle::Attachment(needed)) => {
                    images.push(image_info(*self.attachments.get(needed.index as usize).ok_or_else(unbound)?));
                }
                _ => return Err(unbound().into()),
            }
        }
        let write = if images.is_empty() { write.texel_buffer_view(&texel_buffers) } else { write.image_info(&images) };
        // SAFETY: the set is not yet in use.
        unsafe { job.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    pub fn image(&mut self, job: &mut Job, is_storage: bool, slot: u32, texture: &Texture) -> Result<Image, Error> {
        let usage = if is_storage { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::empty() };
        let image = Image::upload(job, texture, usage | vk::ImageUsageFlags::SAMPLED)?;
        if is_storage {
            self.written.insert(slot, Written::Image(image.clone()));
        }
        Ok(image)
    }

    pub fn texel_buffer(
        &mut self,
        job: &mut Job,
        is_storage: bool,
        slot: u32,
        texture: &Texture,
    ) -> Result<vk::BufferView, Error> {
        use vk::BufferUsageFlags as Usage;
        let bytes = image::contents(texture)?;
        let usage = if is_storage { Usage::STORAGE_TEXEL_BUFFER } else { Usage::empty() };
        let (buffer, _) = job.buffer(bytes.len(), usage | Usage::UNIFORM_TEXEL_BUFFER)?;
        let staging = job.upload(&bytes, buffer)?;
        if is_storage {
            self.written.insert(slot, Written::Buffer(buffer, staging));
        }
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer)
            .format(image::format(texture.format))
            .range(vk::WHOLE_SIZE);
        create!(job, create_buffer_view, destroy_buffer_view, &info)
    }

    /// Records the copies that `read` reads.
    pub fn download(&mut self, job: &mut Job) -> Result<(), Error> {
        for (&slot, written) in &self.written {
            let staging = match *written {
                Written::Image(ref image) => image.download(job)?,
                Written::Buffer(buffer, staging) => {
                    job.download(buffer, staging);
                    staging
                }
            };
            self.downloads.insert(slot, staging);
        }
        Ok(())
    }

    pub fn read(&self, job: &Job) -> BTreeMap<u32, Vec<u8>> {
        self.downloads.iter().map(|(&slot, &staging)| (slot, job.read(staging))).collect()
    }
}

pub(super) fn placeholder(needed: &reflect::Texture) -> Texture {
    let format = match needed.scalar {
        _ if needed.depth => PixelFormat::Depth32Float,
        ScalarType::U32 => PixelFormat::R32Uint,
        ScalarType::I32 => PixelFormat::R32Sint,
        _ => PixelFormat::R32Float,
    };
    Texture::new(needed.view, format, [1; 3]).samples(if needed.multisampled { 4 } else { 1 })
}
