//! What one command buffer's arguments take while it is in flight: memory for bytes, and descriptor sets.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::descriptors::Descriptors;
use super::failed;
use super::kernels::Kernels;
use super::needs::BUFFER_DEVICE_ADDRESS;
use super::resources::Buffer;
use crate::error::{ErrorKind, Result};
use crate::numbers::BUFFER_ALIGNMENT;

/// Each further block or pool is twice as large as the one before, up to this many times.
const MOST_DOUBLINGS: usize = 6;
const FIRST_BLOCK_BYTES: u64 = 1 << 16;
const FIRST_POOL_SETS: u32 = 128;
const DESCRIPTORS_PER_SET: u32 = 8;

/// Holds the `setBytes` values and the descriptor sets of recorded commands, until it is [reset](Self::reset).
///
/// Keep one for each command buffer or frame in flight. A command buffer can be submitted again until then.
pub struct Scratch {
    pub(super) memory: Memory,
    pub(super) pools: Pools,
    /// Room to work in.
    pub(super) descriptors: Descriptors,
}

impl Scratch {
    /// One that grows as needed, in a few allocations of host-visible memory of its own.
    pub fn new(kernels: &Kernels) -> Self {
        let context = &kernels.context;
        Self {
            memory: Memory { context: context.clone(), blocks: Vec::new(), current: 0, used: 0, can_grow: true },
            pools: Pools { context: context.clone(), pools: Vec::new(), current: 0 },
            descriptors: Descriptors::default(),
        }
    }

    /// One that allocates no memory, and keeps its bytes in your buffer. When that runs out, the error is
    /// [`ScratchFull`](ErrorKind::ScratchFull).
    ///
    /// # Safety
    ///
    /// `mapped` is the first byte of the slice, in coherent memory. Nothing else uses those bytes, and they stay mapped,
    /// while the scratch lives.
    pub unsafe fn in_buffer(kernels: &Kernels, buffer: Buffer, mapped: NonNull<u8>) -> Self {
        let mut scratch = Self::new(kernels);
        scratch.memory.blocks.push(Block { buffer, mapped, owned: None });
        scratch.memory.can_grow = false;
        scratch
    }

    /// Makes all of it free again. It keeps what it has allocated.
    ///
    /// # Safety
    ///
    /// The device has finished every command that was recorded with it, and none will be submitted again.
    pub unsafe fn reset(&mut self) -> Result<()> {
        (self.memory.current, self.memory.used) = (0, 0);
        let Pools { context, pools, current } = &mut self.pools;
        *current = 0;
        for pool in pools.iter_mut().filter(|pool| pool.free_sets < pool.sets) {
            // SAFETY: the caller promises that none of its sets is in use.
            let reset = unsafe { context.device.reset_descriptor_pool(pool.handle, Default::default()) };
            reset.map_err(failed("vkResetDescriptorPool"))?;
            pool.free_sets = pool.sets;
            pool.free.copy_from_slice(&pool.sizes);
        }
        Ok(())
    }
}

struct Block {
    buffer: Buffer,
    mapped: NonNull<u8>,
    owned: Option<vk::DeviceMemory>,
}

// SAFETY: nothing else uses the mapped bytes, and they are written only through `&mut Memory`.
unsafe impl Send for Block {}
// SAFETY: the same.
unsafe impl Sync for Block {}

pub(super) struct Memory {
    context: Arc<Context>,
    blocks: Vec<Block>,
    current: usize,
    /// The bytes of the current block that are taken.
    used: u64,
    can_grow: bool,
}

impl Memory {
    /// Copies bytes to a place where a descriptor can start, and pads them with zeros.
    pub fn store(&mut self, bytes: &[u8]) -> Result<Buffer> {
        let length = (bytes.len() as u64).max(1).next_multiple_of(BUFFER_ALIGNMENT);
        loop {
            if self.current == self.blocks.len() {
                self.grow(length)?;
            }
            let block = &self.blocks[self.current];
            let at = (block.buffer.start() + self.used).next_multiple_of(self.context.reach.alignment)
                - block.buffer.start();
            if at + length <= block.buffer.len() {
                self.used = at + length;
                // SAFETY: the range lies in the mapped block, and no recorded command has it.
                unsafe {
                    let place = block.mapped.as_ptr().add(at as usize);
                    place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    place.add(bytes.len()).write_bytes(0, length as usize - bytes.len());
                }
                return Ok(block.buffer.slice(at..at + length));
            }
            (self.current, self.used) = (self.current + 1, 0);
        }
    }

    fn grow(&mut self, least: u64) -> Result<()> {
        if !self.can_grow {
            return Err(ErrorKind::ScratchFull.into());
        }
        let Context { device, needs, .. } = &*self.context;
        let size = least.max(FIRST_BLOCK_BYTES << self.blocks.len().min(MOST_DOUBLINGS));
        let has_addresses = needs.has(BUFFER_DEVICE_ADDRESS);
        let mut info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        if has_addresses {
            info.usage |= vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        }
        // SAFETY: the buffer is new, and its memory is made for it. On failure nothing else has seen either.
        unsafe {
            let handle = device.create_buffer(&info, None).map_err(failed("vkCreateBuffer"))?;
            let memory = self.allocate(device.get_buffer_memory_requirements(handle), has_addresses);
            let memory = memory.inspect_err(|_| device.destroy_buffer(handle, None))?;
            let mapped =
                device.bind_buffer_memory(handle, memory, 0).map_err(failed("vkBindBufferMemory")).and_then(|()| {
                    let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
                    let mapped =
                        mapped.and_then(|at| NonNull::new(at.cast()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED));
                    mapped.map_err(failed("vkMapMemory"))
                });
            let mapped = mapped.inspect_err(|_| {
                device.destroy_buffer(handle, None);
                device.free_memory(memory, None);
            })?;
            let mut buffer = Buffer::new(handle, size);
            if has_addresses {
                buffer = buffer.with_address(self.context.address_of(handle));
            }
            self.blocks.push(Block { buffer, mapped, owned: Some(memory) });
        }
        Ok(())
    }

    /// Prefers memory on the device, which shaders read faster, but of which there may be little.
    fn allocate(&self, needed: vk::MemoryRequirements, has_addresses: bool) -> Result<vk::DeviceMemory> {
        use vk::MemoryPropertyFlags as Flags;
        let types = self.context.needs.support().memory.memory_types_as_slice();
        let visible = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let mut result = Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        for (wanted, unwanted) in [(visible | Flags::DEVICE_LOCAL, Flags::empty()), (visible, Flags::DEVICE_LOCAL)] {
            let found = (0..types.len()).find(|&index| {
                let flags = types[index].property_flags;
                needed.memory_type_bits >> index & 1 == 1 && flags.contains(wanted) && !flags.intersects(unwanted)
            });
            let Some(index) = found.filter(|_| result.is_err()) else { continue };
            let mut info =
                vk::MemoryAllocateInfo::default().allocation_size(needed.size).memory_type_index(index as u32);
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            if has_addresses {
                info = info.push_next(&mut flags);
            }
            // SAFETY: the type is one of the device's.
            result = unsafe { self.context.device.allocate_memory(&info, None) };
        }
        result.map_err(failed("vkAllocateMemory"))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for block in &self.blocks {
            let Some(memory) = block.owned else { continue };
            // SAFETY: the contract of `Kernels::new` keeps the device alive, and has no command use these.
            unsafe {
                self.context.device.destroy_buffer(block.buffer.handle(), None);
                self.context.device.free_memory(memory, None);
            }
        }
    }
}

/// A pool's contents are counted here, since a driver need not say when it runs out.
struct Pool {
    handle: vk::DescriptorPool,
    sets: u32,
    sizes: Vec<vk::DescriptorPoolSize>,
    free_sets: u32,
    free: Vec<vk::DescriptorPoolSize>,
}

impl Pool {
    fn take(&mut self, sizes: &[vk::DescriptorPoolSize]) -> bool {
        let fits = |size: &vk::DescriptorPoolSize| {
            self.free.iter().any(|free| free.ty == size.ty && free.descriptor_count >= size.descriptor_count)
        };
        if self.free_sets == 0 || !sizes.iter().all(fits) {
            return false;
        }
        self.free_sets -= 1;
        for free in &mut self.free {
            free.descriptor_count -=
                sizes.iter().find(|size| size.ty == free.ty).map_or(0, |size| size.descriptor_count);
        }
        true
    }
}

pub(super) struct Pools {
    context: Arc<Context>,
    pools: Vec<Pool>,
    current: usize,
}

impl Pools {
    /// `sizes` are the layout's descriptors.
    pub fn allocate(
        &mut self,
        layout: vk::DescriptorSetLayout,
        sizes: &[vk::DescriptorPoolSize],
    ) -> Result<vk::DescriptorSet> {
        loop {
            if self.current == self.pools.len() {
                self.grow(sizes)?;
            }
            if self.pools[self.current].take(sizes) {
                break;
            }
            self.current += 1;
        }
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pools[self.current].handle);
        let mut set = vk::DescriptorSet::null();
        let device = &self.context.device;
        // SAFETY: the pool has room, and `set` is room for one. Unlike ash's own method, this allocates no list.
        let result = unsafe {
            (device.fp_v1_0().allocate_descriptor_sets)(device.handle(), &info.set_layouts(&layouts), &mut set)
        };
        result.result_with_success(set).map_err(failed("vkAllocateDescriptorSets"))
    }

    /// Adds a pool with room for such a set, and for every type that has been asked for before.
    fn grow(&mut self, needed: &[vk::DescriptorPoolSize]) -> Result<()> {
        let sets = FIRST_POOL_SETS << self.pools.len().min(MOST_DOUBLINGS);
        let mut sizes = needed.to_vec();
        let earlier = self.pools.last().map_or(&[][..], |pool| &pool.sizes);
        sizes.extend(earlier.iter().filter(|size| needed.iter().all(|needed| needed.ty != size.ty)));
        for size in &mut sizes {
            size.descriptor_count = size.descriptor_count.max(sets * DESCRIPTORS_PER_SET);
        }
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
        // SAFETY: each type is one that a layout of this device has.
        let handle = unsafe { self.context.device.create_descriptor_pool(&info, None) };
        let handle = handle.map_err(failed("vkCreateDescriptorPool"))?;
        self.pools.push(Pool { handle, sets, free_sets: sets, free: sizes.clone(), sizes });
        Ok(())
    }
}

impl Drop for Pools {
    fn drop(&mut self) {
        for pool in &self.pools {
            // SAFETY: the contract of `Kernels::new` keeps the device alive, and has no command use its sets.
            unsafe { self.context.device.destroy_descriptor_pool(pool.handle, None) };
        }
    }
}
