//! The memory of the module being written.
//!
//! A *storage* is one piece of memory, such as a buffer or a variable. Code reaches it through a *view*, which sees it
//! as an array of one type, and each view becomes one SPIR-V variable. The writer declares only the views that the code
//! still uses, so a pass may add one in case it is needed.

use crate::contract;
use crate::ir::{LocalId, Map, Table, Type, ViewId, id};
use crate::metal::Stage;
use crate::reflect::AddressTable;

id!(StorageId);

#[derive(Clone, Debug)]
pub enum Storage {
    /// A buffer argument. `argument` is its position among the entry point's inputs, and `offset_at` is where the push
    /// constants hold its byte offset, if the host gives one.
    Buffer { slot: u32, argument: u32, offset_at: Option<u32> },
    /// The host's table with an address or an id for each buffer slot.
    AddressTable,
    /// A buffer of the shader interface that is no argument.
    Fixed { binding: u32, name: String, optional: bool },
    /// All memory that device addresses reach.
    Addressed,
    /// Memory that the threads of a threadgroup share.
    Shared(SharedLength),
    /// An array that each thread has for itself.
    Thread { elements: u32 },
    /// A table whose contents are in the module.
    Constants { words: Vec<u32> },
}

impl Storage {
    /// Whether it lies in the host's buffers, where it may overlap other such storage.
    pub fn is_device_memory(&self) -> bool {
        matches!(self, Self::Buffer { .. } | Self::AddressTable | Self::Fixed { .. } | Self::Addressed)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum SharedLength {
    Elements(u32),
    /// The length of an [overlaid](Memory::overlays_shared) variable, a multiple of 16.
    Bytes(u32),
    /// The host says how long `threadgroup(slot)` is.
    Argument {
        slot: u32,
        argument: u32,
    },
    /// This many elements for each thread of the group.
    PerThread(u32),
    /// The payload or the imageblock, in words.
    Stage,
}

/// Storage seen as an array. Only buffers, addressed memory and overlaid threadgroup memory can have several views.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub storage: StorageId,
    pub element: Type,
}

#[derive(Clone)]
pub struct Memory {
    pub storages: Table<StorageId, Storage>,
    pub views: Table<ViewId, View>,
    view_ids: Map<View, ViewId>,
    pub locals: Table<LocalId, Type>,
    /// What the address table holds, if the function needs one.
    pub address_table: Option<AddressTable>,
    /// The end of the push constants in use.
    pub push_bytes: u32,
    /// Views of buffers that are compared but never accessed. Each needs a binding, which says where its offset goes.
    pub bound_for_offsets: Vec<ViewId>,
    /// Whether threadgroup memory is one block with an explicit layout, so that it can have a view for each width. Its
    /// variables come first, and then at most one argument.
    pub overlays_shared: bool,
}

impl Memory {
    pub fn new(stage: Stage) -> Self {
        Self {
            storages: Table::default(),
            views: Table::default(),
            view_ids: Map::default(),
            locals: Table::default(),
            address_table: None,
            bound_for_offsets: Vec::new(),
            push_bytes: contract::fixed_push_constants(stage).end,
            overlays_shared: false,
        }
    }

    /// Adds a storage, and gives its view as 32-bit words.
    pub fn words(&mut self, storage: Storage) -> ViewId {
        let storage = self.storages.push(storage);
        self.view(storage, Type::I32)
    }

    /// Where a storage starts in overlaid threadgroup memory.
    pub fn overlay_offset(&self, storage: StorageId) -> u32 {
        let is_variable = matches!(self.storages[storage], Storage::Shared(SharedLength::Bytes(_)));
        let before = self.storages.iter().filter(|&(other, _)| other < storage || !is_variable);
        before.map(|(_, other)| if let Storage::Shared(SharedLength::Bytes(bytes)) = *other { bytes } else { 0 }).sum()
    }

    pub fn shared_words(&mut self, count: u32) -> ViewId {
        self.words(Storage::Shared(SharedLength::Elements(count)))
    }

    /// The shared words through which emulated lanes exchange values, at least this many for each thread.
    pub fn exchanged_words(&mut self, count: u32) -> ViewId {
        for id in self.storages.ids() {
            if let Storage::Shared(SharedLength::PerThread(known)) = &mut self.storages[id] {
                *known = count.max(*known);
                return self.view(id, Type::I32);
            }
        }
        self.words(Storage::Shared(SharedLength::PerThread(count)))
    }

    /// The one view of a storage with this element type, which is made if there is none.
    pub fn view(&mut self, storage: StorageId, element: Type) -> ViewId {
        let view = View { storage, element };
        *self.view_ids.entry(view).or_insert_with(|| self.views.push(view))
    }
}
