//! Opens a Vulkan device for the examples, and gives them buffers and a queue: what `m2v-host` leaves to its user.

use std::cell::RefCell;
use std::marker::PhantomData;

use ash::prelude::VkResult;
use ash::vk;
use m2v_host::{Buffer, Needs, Source};

/// Any error ends an example.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// An open device. It destroys what it [owns](Self::own) when it is dropped.
pub struct Gpu {
    /// The device itself.
    pub device: ash::Device,
    /// What it was opened with.
    pub needs: Needs,
    /// Its name.
    pub name: String,
    memory: vk::PhysicalDeviceMemoryProperties,
    queue: vk::Queue,
    pool: vk::CommandPool,
    cleanup: RefCell<Vec<Cleanup>>,
    instance: ash::Instance,
    _loader: ash::Entry,
}

impl Gpu {
    /// Opens the machine's best Vulkan 1.2 device, with what the shaders need. If there is none, it says so.
    pub fn open(shaders: impl IntoIterator<Item = impl Source>) -> Result<Option<Self>> {
        // SAFETY: this loads the system's Vulkan loader, and passes it only its own handles.
        unsafe {
            let Ok(loader) = ash::Entry::load() else { return Ok(explain("loader")) };
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let Ok(instance) = loader.create_instance(&info, None) else { return Ok(explain("driver")) };
            let best = (instance.enumerate_physical_devices().unwrap_or_default().into_iter())
                .map(|physical| (physical, instance.get_physical_device_properties(physical)))
                .filter(|(_, properties)| properties.api_version >= vk::API_VERSION_1_2)
                .min_by_key(|(_, properties)| properties.device_type == vk::PhysicalDeviceType::CPU);
            let Some((physical, properties)) = best else { return Ok(explain("1.2 device")) };

            let families = instance.get_physical_device_queue_family_properties(physical);
            let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families.iter().position(|family| family.queue_flags.contains(wanted));
            let family = family.ok_or("the device has no graphics queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];

            let needs = Needs::of(&loader, &instance, physical, shaders)?;
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(physical, &needs.add_to(info), None)?;
            Ok(Some(Self {
                needs,
                name: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                memory: instance.get_physical_device_memory_properties(physical),
                queue: device.get_device_queue(family, 0),
                pool: device
                    .create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?,
                cleanup: RefCell::default(),
                device,
                instance,
                _loader: loader,
            }))
        }
    }

    /// Takes charge of a new object, given the function that destroys it.
    ///
    /// # Safety
    ///
    /// The object is this device's, and nothing else destroys it.
    pub unsafe fn own<T: Copy + 'static>(
        &self,
        created: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> VkResult<T> {
        let object = created?;
        // SAFETY: the caller vouches for the object, and the device is idle when this runs.
        self.cleanup.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    /// Memory for a buffer or an image.
    pub fn allocate(&self, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
        let types = self.memory.memory_types_as_slice();
        let suits =
            |&index: &usize| needs.memory_type_bits >> index & 1 == 1 && types[index].property_flags.contains(flags);
        let index = (0..types.len()).find(suits).ok_or("no suitable memory type")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index as u32);
        // SAFETY: the type's index comes from this device's own list.
        Ok(unsafe { self.own(self.device.allocate_memory(&info, None), ash::Device::free_memory) }?)
    }

    fn buffer_in(&self, flags: vk::MemoryPropertyFlags, bytes: u64) -> Result<(Buffer, vk::DeviceMemory)> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::VERTEX_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(bytes.max(1).next_multiple_of(16)).usage(usage);
        // SAFETY: the buffer is new, and the memory is made for it.
        unsafe {
            let handle = self.own(self.device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = self.allocate(self.device.get_buffer_memory_requirements(handle), flags)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            Ok((Buffer::new(handle, info.size).slice(..bytes), memory))
        }
    }

    /// A buffer in the device's own memory.
    pub fn private_buffer(&self, bytes: u64) -> Result<Buffer> {
        Ok(self.buffer_in(vk::MemoryPropertyFlags::DEVICE_LOCAL, bytes)?.0)
    }

    /// A buffer that the host can read and write, and that starts with `contents`. Any bytes must be a valid `T`.
    pub fn shared_buffer<T: Copy>(&self, contents: &[T]) -> Result<Shared<'_, T>> {
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let (buffer, memory) = self.buffer_in(visible, size_of_val(contents) as u64)?;
        // SAFETY: the memory is visible to the host. A mapping is aligned to 64 bytes.
        let mapped = unsafe { self.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) }?.cast();
        let mut shared = Shared { buffer, mapped, length: contents.len(), gpu: PhantomData };
        shared.write(contents);
        Ok(shared)
    }

    /// Runs the commands that `record` gives, and waits for them.
    pub fn submit<T>(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<T>) -> Result<T> {
        let device = &self.device;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer is new, and no other thread can use the pool or the queue.
        unsafe {
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &once)?;
            let result = record(commands[0])?;
            device.end_command_buffer(commands[0])?;
            device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.queue)?;
            device.free_command_buffers(self.pool, &commands);
            Ok(result)
        }
    }
}

fn explain(missing: &str) -> Option<Gpu> {
    println!("Nothing was run: there is no Vulkan {missing}.");
    println!("Install a Vulkan 1.2 driver. Mesa's lavapipe needs no GPU (Debian and Ubuntu: mesa-vulkan-drivers).");
    None
}

impl Drop for Gpu {
    fn drop(&mut self) {
        for destroy in self.cleanup.take().into_iter().rev() {
            destroy(&self.device);
        }
        // SAFETY: every submission was waited for, and every other object is gone.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// A buffer that the host can read and write.
pub struct Shared<'gpu, T> {
    /// The buffer itself.
    pub buffer: Buffer,
    mapped: *mut T,
    length: usize,
    gpu: PhantomData<&'gpu Gpu>,
}

impl<T: Copy> Shared<'_, T> {
    /// What it holds now.
    pub fn read(&self) -> Vec<T> {
        // SAFETY: the memory stays mapped while the `Gpu` lives, and `submit` waits for the device.
        unsafe { std::slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }

    /// Replaces its first elements.
    pub fn write(&mut self, contents: &[T]) {
        assert!(contents.len() <= self.length);
        // SAFETY: as for `read`.
        unsafe { self.mapped.copy_from_nonoverlapping(contents.as_ptr(), contents.len()) };
    }
}
