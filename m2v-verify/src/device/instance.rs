//! A Vulkan instance, its validation layer, and the physical device that it uses.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};

use ash::ext::debug_utils;
use ash::vk;

use super::error::{During, Error};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

thread_local! {
    /// The layer calls back on the thread that made the call, which keeps concurrent runs apart.
    static MESSAGES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// `result`, unless the validation layer has spoken on this thread since the last call.
pub(super) fn validated<T>(result: Result<T, Error>) -> Result<T, Error> {
    let messages = MESSAGES.take();
    if messages.is_empty() { result } else { Err(Error::Validation(messages)) }
}

unsafe extern "system" fn record_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes data that is valid during the call.
    let (id, text) = unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str()) };
    let [id, text] = [id, text].map(|text| text.unwrap_or_default().to_string_lossy());
    MESSAGES.with_borrow_mut(|messages| messages.push(format!("{id}: {text}")));
    // The layer then keeps the faulty call from the driver, which it could crash.
    vk::TRUE
}

pub(super) struct Instance {
    pub entry: ash::Entry,
    pub raw: ash::Instance,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// The Vulkan version that the instance is limited to.
    pub version: u32,
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub extensions: Vec<String>,
    pub queue_family: u32,
}

impl Instance {
    pub fn new(entry: &ash::Entry, version: u32, validation: bool) -> Result<Self, Error> {
        let application = vk::ApplicationInfo::default().api_version(version);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let extensions = [debug_utils::NAME.as_ptr()];
        if validation {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
        }
        // SAFETY: `info` and what it points to outlive the call.
        let raw = match unsafe { entry.create_instance(&info, None) } {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => return Err(Error::NoDevice),
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => return Err(Error::NoValidationLayer),
            other => other.during("vkCreateInstance")?,
        };
        let mut instance = Self {
            entry: entry.clone(),
            raw,
            messenger: None,
            version,
            physical: vk::PhysicalDevice::null(),
            properties: vk::PhysicalDeviceProperties::default(),
            extensions: Vec::new(),
            queue_family: 0,
        };
        if validation {
            instance.listen(entry)?;
        }
        instance.pick_device()?;
        Ok(instance)
    }

    fn listen(&mut self, entry: &ash::Entry) -> Result<(), Error> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(record_message));
        let commands = debug_utils::Instance::new(entry, &self.raw);
        // SAFETY: the extension is enabled.
        let messenger = unsafe { commands.create_debug_utils_messenger(&info, None) };
        self.messenger = Some((commands, messenger.during("vkCreateDebugUtilsMessengerEXT")?));
        Ok(())
    }

    fn pick_device(&mut self) -> Result<(), Error> {
        use vk::PhysicalDeviceType as Type;
        let preference = [Type::CPU, Type::VIRTUAL_GPU, Type::INTEGRATED_GPU, Type::DISCRETE_GPU];
        // SAFETY: these only query handles of this instance.
        unsafe {
            let candidates =
                self.raw.enumerate_physical_devices().unwrap_or_default().into_iter().filter_map(|device| {
                    let families = self.raw.get_physical_device_queue_family_properties(device);
                    let with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
                    let family =
                        with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS).or(with(vk::QueueFlags::COMPUTE))?;
                    Some((device, self.raw.get_physical_device_properties(device), family as u32))
                });
            (self.physical, self.properties, self.queue_family) = candidates
                .rev()
                .max_by_key(|(_, device, _)| {
                    (preference.iter().position(|&t| t == device.device_type), device.api_version)
                })
                .ok_or(Error::NoDevice)?;
            let extensions = self.raw.enumerate_device_extension_properties(self.physical);
            for extension in extensions.during("vkEnumerateDeviceExtensionProperties")? {
                self.extensions.push(extension.extension_name_as_c_str().unwrap_or_default().to_string_lossy().into());
            }
        }
        Ok(())
    }

    /// One of the structs that extend `VkPhysicalDeviceProperties2`; zeros if the device lacks it.
    pub fn property<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut value = T::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut value);
        // SAFETY: the chain is valid, and Vulkan 1.1 has the command.
        unsafe { self.raw.get_physical_device_properties2(self.physical, &mut chain) };
        value
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: each logical device holds the instance, so none is left.
        unsafe {
            if let Some((commands, messenger)) = &self.messenger {
                commands.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
