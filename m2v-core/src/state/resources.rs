//! All that a module declares besides its code. Passes add to it, and the writer declares what the code still uses.

use spirv::{ExecutionMode, StorageClass};

use super::stages::StageState;
use super::{Handles, Memory, StageVariable, Storage};
use crate::ir::verify::{DeclaredResource, DeclaredTypes, DeclaredVariable, DeclaredView};
use crate::ir::{LocalId, ResourceId, StageVariableId, Table, TextureShape, Type, ViewId};
use crate::metal::{Stage, ViewType};
use crate::reflect::Handle;

#[derive(Clone)]
pub struct Resources {
    pub memory: Memory,
    /// The inputs and outputs.
    pub variables: Table<StageVariableId, StageVariable>,
    /// The textures, samplers and acceleration structures.
    pub handles: Handles,
    /// The execution modes that passes ask for. `analysis::declarations` adds those that follow from the code.
    pub modes: Vec<ExecutionMode>,
    pub stage: StageState,
    /// The input that makes a fragment function run once for each sample. It is declared even if nothing reads it.
    pub sample_id: Option<StageVariableId>,
    /// Whether the function reads the `userID` of an instance that a ray meets.
    pub reads_user_ids: bool,
    /// Whether a point's size can be other than 1.
    pub sizes_points: bool,
    /// Whether the position is there only because the API demands one.
    pub has_unused_position: bool,
}

impl Resources {
    pub fn new(stage: Stage) -> Self {
        Self {
            memory: Memory::new(stage),
            variables: Table::default(),
            handles: Handles::default(),
            modes: Vec::new(),
            stage: StageState::default(),
            sample_id: None,
            reads_user_ids: false,
            sizes_points: false,
            has_unused_position: false,
        }
    }

    /// Whether the function is a critical section. That is known once textures are legalized.
    pub fn interlocks(&self, stage: Stage) -> bool {
        stage == Stage::Fragment
            && (self.stage.ordered || self.handles.claimed.values().any(|resource| resource.ordered))
    }

    /// Whether a fragment function gives two colours for dual-source blending.
    pub fn has_second_source(&self) -> bool {
        self.variables.values().any(|variable| variable.place().2.is_some())
    }

    /// The input variable with this purpose, which is made if there is none.
    pub fn input(&mut self, variable: StageVariable) -> StageVariableId {
        let is_same = |other: &StageVariable| other.class == variable.class && other.purpose == variable.purpose;
        let known = self.variables.iter().find(|(_, other)| is_same(other)).map(|(id, _)| id);
        known.unwrap_or_else(|| self.variables.push(variable))
    }

    /// The view of the payload or the imageblock, if there is one.
    pub fn stage_view(&self) -> Option<ViewId> {
        let storage = self.stage.memory.as_ref()?.storage;
        self.memory.views.iter().find(|(_, view)| view.storage == storage).map(|(id, _)| id)
    }
}

impl DeclaredTypes for Resources {
    fn view(&self, id: ViewId) -> Option<DeclaredView> {
        let view = self.memory.views.get(id)?;
        let is_addressed = matches!(self.memory.storages[view.storage], Storage::Addressed);
        Some(DeclaredView { index: if is_addressed { Type::I32.times(2) } else { Type::I32 }, element: view.element })
    }

    fn local(&self, id: LocalId) -> Option<Type> {
        self.memory.locals.get(id).copied()
    }

    fn variable(&self, id: StageVariableId) -> Option<DeclaredVariable> {
        self.variables.get(id).map(|variable| DeclaredVariable {
            ty: variable.kind.ty().times(variable.lanes),
            is_output: variable.class == StorageClass::Output,
            is_arrayed: variable.elements.is_some(),
        })
    }

    fn resource(&self, id: ResourceId) -> Option<DeclaredResource> {
        let resource = self.handles.claimed.get(id)?;
        let shape = match &resource.handle {
            Handle::Texture(texture) => texture.shape(),
            Handle::Attachment(_) => TextureShape { view: ViewType::D2, multisampled: false, depth: false },
            Handle::Sampler(_) | Handle::StaticSampler(_) => return Some(DeclaredResource::Sampler),
            Handle::AccelerationStructure(_) => return Some(DeclaredResource::AccelerationStructure),
            // Only reflection has these.
            Handle::Heap | Handle::PrimitiveData => return None,
        };
        Some(DeclaredResource::Image { shape, texel: resource.kind().ty() })
    }
}
