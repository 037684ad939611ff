//! A device for the tests of `m2v-host`, under the validation layer with synchronization validation on.

mod draw;
mod image;

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::OnceLock;

use ash::vk;
use m2v_core::ConstantValue;
use m2v_host::{Buffer, Counts, Encoder, Kernels, Needs, Scratch, Shader, Specialization, Support};
use m2v_verify::device::{Arguments, Scalar, from_bytes, to_bytes};

pub use image::Image;

use crate::tools;

thread_local! {
    /// The layer calls back on the thread that made the call, which keeps tests apart.
    static MESSAGES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// What the validation layer has said on this thread since the last call.
pub fn take_messages() -> Vec<String> {
    MESSAGES.take()
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes data that is valid during the call.
    let parts = unsafe { [(*data).message_id_name_as_c_str(), (*data).message_as_c_str()] };
    MESSAGES.with_borrow_mut(|all| all.push(parts.map(|text| text.unwrap_or_default().to_string_lossy()).join(": ")));
    vk::FALSE
}

/// An instance, and its best device. They last as long as the process.
pub struct Adapter {
    /// The loader.
    pub entry: ash::Entry,
    /// The instance.
    pub instance: ash::Instance,
    /// The device. Its first queue family can draw and compute.
    pub physical: vk::PhysicalDevice,
}

impl Adapter {
    /// That of Vulkan 1.`minor`, or `None` through [`cannot_run`](crate::cannot_run).
    pub fn get(minor: u32) -> Option<&'static Self> {
        static ADAPTERS: [OnceLock<Adapter>; 4] = [const { OnceLock::new() }; 4];
        let is_validated = crate::device()?.settings().validation;
        // SAFETY: the shared device has shown that the loader works.
        Some(ADAPTERS[minor as usize].get_or_init(|| unsafe { Self::new(minor, is_validated) }))
    }

    unsafe fn new(minor: u32, is_validated: bool) -> Self {
        let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
        let layer = c"VK_LAYER_KHRONOS_validation";
        let (layers, extensions) = ([layer.as_ptr()], [ash::ext::debug_utils::NAME.as_ptr()]);
        // Without the second, the layer does not look at what shaders access.
        let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(|name| vk::LayerSettingEXT {
            value_count: 1,
            p_values: std::ptr::from_ref(&vk::TRUE).cast(),
            ..vk::LayerSettingEXT::default().layer_name(layer).setting_name(name).ty(vk::LayerSettingTypeEXT::BOOL32)
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if is_validated {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions).push_next(&mut settings);
        }
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let listening = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(keep_message));
        // SAFETY: all that the infos point to outlives the calls.
        unsafe {
            let entry =
                tools::vulkan_loader().map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path)).unwrap();
            let instance = entry.create_instance(&info, None).unwrap();
            if is_validated {
                let commands = ash::ext::debug_utils::Instance::new(&entry, &instance);
                commands.create_debug_utils_messenger(&listening, None).unwrap();
            }
            let is_cpu = |&device: &_| {
                instance.get_physical_device_properties(device).device_type == vk::PhysicalDeviceType::CPU
            };
            let physical = instance.enumerate_physical_devices().unwrap().into_iter().min_by_key(is_cpu).unwrap();
            Self { entry, instance, physical }
        }
    }

    /// What the device offers.
    pub fn support(&self) -> Support {
        // SAFETY: the three belong together.
        unsafe { Support::of(&self.entry, &self.instance, self.physical) }.unwrap()
    }
}

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// An open device. Dropping it fails the test if the validation layer has spoken.
pub struct Rig {
    /// What it was opened from.
    pub adapter: &'static Adapter,
    /// The device.
    pub device: ash::Device,
    library: RefCell<Option<(Kernels, Scratch)>>,
    has_addresses: bool,
    cleanup: RefCell<Vec<Cleanup>>,
}

/// A buffer that the host can read.
#[derive(Clone, Copy)]
pub struct Mapped {
    /// The buffer.
    pub buffer: Buffer,
    /// Its memory.
    pub memory: vk::DeviceMemory,
    /// Its first byte.
    pub bytes: *mut u8,
}

impl Rig {
    /// A Vulkan 1.2 device with what the shaders need, or `None` through [`cannot_run`](crate::cannot_run).
    pub fn open(shaders: &[&Shader]) -> Option<Self> {
        Self::open_lesser(2, shaders, |_| {})
    }

    /// The same for Vulkan 1.`minor`, where the library is told of only a part of what the device offers.
    pub fn open_lesser(minor: u32, shaders: &[&Shader], lessen: impl FnOnce(&mut Support)) -> Option<Self> {
        let adapter = Adapter::get(minor)?;
        let mut support = adapter.support();
        lessen(&mut support);
        let mut needs = Needs::none(support);
        needs.add(shaders).map_err(crate::cannot_run).ok()?;
        Some(Self::with(adapter, &needs, Default::default()))
    }

    /// A device with these needs, besides what `info` asks for.
    pub fn with(adapter: &'static Adapter, needs: &Needs, info: vk::DeviceCreateInfo) -> Self {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        // SAFETY: the needs are the adapter's, and the library's objects are dropped before the device.
        let (device, kernels) = unsafe {
            let info = needs.add_to(info.queue_create_infos(&queues));
            let device = adapter.instance.create_device(adapter.physical, &info, None).unwrap();
            let kernels = Kernels::new(&device, needs);
            (device, kernels)
        };
        let scratch = Scratch::new(&kernels);
        let has_addresses = needs.features().any(|name| name == "bufferDeviceAddress");
        Self { adapter, device, library: Some((kernels, scratch)).into(), has_addresses, cleanup: RefCell::default() }
    }

    /// Lends the library's objects.
    pub fn library<T>(&self, work: impl FnOnce(&mut Kernels, &mut Scratch) -> T) -> T {
        let mut library = self.library.borrow_mut();
        let (kernels, scratch) = library.as_mut().unwrap();
        work(kernels, scratch)
    }

    /// Destroys a new object of this device's along with the device.
    pub fn own<T: Copy + 'static>(
        &self,
        created: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        let object = created.unwrap();
        // SAFETY: the device is idle when this runs.
        self.cleanup.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        object
    }

    fn allocate(&self, needed: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> vk::DeviceMemory {
        let mut addressable = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        // SAFETY: the type is one of the device's.
        unsafe {
            let types = self.adapter.instance.get_physical_device_memory_properties(self.adapter.physical).memory_types;
            let suits =
                |&at: &u32| needed.memory_type_bits >> at & 1 == 1 && types[at as usize].property_flags.contains(flags);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needed.size);
            let info = info.memory_type_index((0..32).find(suits).unwrap());
            let info = if self.has_addresses { info.push_next(&mut addressable) } else { info };
            self.own(self.device.allocate_memory(&info, None), ash::Device::free_memory)
        }
    }

    /// A buffer for any use that holds these values.
    pub fn buffer<T: Scalar>(&self, values: &[T]) -> Mapped {
        use vk::BufferUsageFlags as Usage;
        let contents = to_bytes(values);
        let mut usage = Usage::STORAGE_BUFFER | Usage::INDIRECT_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
        usage |= Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        if self.has_addresses {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let info = vk::BufferCreateInfo::default().size(contents.len().max(1).next_multiple_of(16) as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &self.device;
        // SAFETY: the buffer is new, and the memory is made for it.
        unsafe {
            let handle = self.own(device.create_buffer(&info, None), ash::Device::destroy_buffer);
            let memory = self.allocate(device.get_buffer_memory_requirements(handle), visible);
            device.bind_buffer_memory(handle, memory, 0).unwrap();
            let bytes = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u8>();
            bytes.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            let mut buffer = Buffer::new(handle, info.size).slice(..contents.len() as u64);
            if self.has_addresses {
                let address = device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
                buffer = buffer.with_address(address);
            }
            Mapped { buffer, memory, bytes }
        }
    }

    /// What one of its buffers holds.
    pub fn read<T: Scalar>(&self, mapped: Mapped) -> Vec<T> {
        // SAFETY: the memory stays mapped while this lives, and the device is idle outside `submit`.
        from_bytes(unsafe { std::slice::from_raw_parts(mapped.bytes, mapped.buffer.len() as usize) })
    }

    /// Runs the commands that `record` gives, and waits for them.
    pub fn submit<T>(&self, record: impl FnOnce(vk::CommandBuffer) -> T) -> T {
        let device = &self.device;
        // SAFETY: the pool and its command buffer are new, and no other thread has the queue.
        unsafe {
            let pool =
                self.own(device.create_command_pool(&Default::default(), None), ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            let result = record(commands[0]);
            device.end_command_buffer(commands[0]).unwrap();
            let queue = device.get_device_queue(0, 0);
            device
                .queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
            result
        }
    }

    /// Runs what `record` encodes, and waits for it.
    pub fn compute(&self, record: impl FnOnce(&mut Encoder) -> m2v_host::Result<()>) -> m2v_host::Result<Counts> {
        self.library(|kernels, scratch| {
            self.submit(|commands| {
                // SAFETY: `submit` is recording, and has waited for all that used the scratch.
                let mut encoder = unsafe {
                    scratch.reset()?;
                    kernels.encoder(commands, scratch)
                };
                let result = record(&mut encoder);
                let counts = encoder.end();
                result.map(|()| counts)
            })
        })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.library.take();
        for destroy in self.cleanup.take().into_iter().rev() {
            destroy(&self.device);
        }
        // SAFETY: every submission was waited for. The layer reports an object that is left.
        unsafe { self.device.destroy_device(None) };
        let messages = take_messages();
        assert!(messages.is_empty() || std::thread::panicking(), "{}", messages.join("\n\n"));
    }
}

/// The scalar function constants of a launch or a draw.
pub fn constants_of(arguments: &Arguments) -> Specialization {
    arguments.constants.iter().fold(Specialization::new(), |all, (&index, value)| match *value {
        ConstantValue::Bool(value) => all.constant(index, value),
        ConstantValue::Integer(value) => all.constant(index, value as i64),
        ConstantValue::Float(value) => all.constant(index, value),
        ConstantValue::Unset => all,
        _ => panic!("{value:?} is no scalar"),
    })
}
