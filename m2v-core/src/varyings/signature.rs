//! What linking must know of a function: its stage, and the varyings that it declares.

use spirv::Decoration;

use crate::error::{Error, Result};
use crate::ir::{Argument, Interface, Interpolation, InterpolationMode, MeshRate, NumericType, Role, Sampling};
use crate::macros::record;
use crate::metal::{ScalarType, Stage};
use crate::reflect::Reflection;

record! {
    /// The varyings that a function gives or reads, as its metadata declares them.
    Signature {
        /// The function's name in Metal.
        pub entry: String,
        /// A fragment function reads its varyings. Any other gives them.
        pub stage: Stage,
        /// Empty for all but vertex, mesh and fragment functions.
        pub varyings: Vec<Declaration>,
        /// Whether each varying needs a location to itself.
        #[json(optional)]
        pub(super) is_unpacked: bool,
    }
}

record! {
    /// One varying of a [`Signature`].
    Declaration {
        /// What Metal matches it by.
        pub key: String,
        /// The name in Metal.
        pub name: String,
        /// Whether it has one value for each primitive. Of a fragment function, the metadata does not say.
        pub per_primitive: bool,
        /// Whether a function constant decides if it exists.
        pub optional: bool,
        /// It is `None` if only the code shows the type or the interpolation. The varying then needs a location to
        /// itself.
        pub(super) shape: Option<VaryingShape>,
    }
}

crate::stored_struct! {
    /// What decides which varyings can share a location. They must agree in their kind of scalar, in being given for each
    /// vertex or each primitive, and in how the fragment function interpolates them.
    #[derive(Clone, Debug, PartialEq)]
    pub(super) struct VaryingShape {
        pub scalar: ScalarType,
        pub components: u32,
        /// SPIR-V's decorations of an input. An output has no say in them.
        pub interpolation: Option<Vec<u32>>,
    }
}

/// The decorations of an input that is interpolated in this way.
pub(crate) fn decorations(Interpolation { sampling, mode }: Interpolation) -> Vec<Decoration> {
    let sampling = match sampling {
        Sampling::Centre => None,
        Sampling::Centroid => Some(Decoration::Centroid),
        Sampling::Sample => Some(Decoration::Sample),
    };
    let mode = match mode {
        InterpolationMode::Perspective => None,
        InterpolationMode::NoPerspective => Some(Decoration::NoPerspective),
        InterpolationMode::Flat => Some(Decoration::Flat),
    };
    [sampling, mode].into_iter().flatten().collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Input,
    Output,
}

impl Declaration {
    /// Gives `None` for an argument that is no varying.
    fn of_argument(argument: &Argument, direction: Direction) -> Option<Self> {
        let (Role::Varying(varying) | Role::MeshData { varying, .. }) = &argument.role else { return None };
        let shape = |NumericType { scalar, lanes }| {
            let scalar = scalar.widened();
            // Integers are never interpolated.
            let decorations =
                if scalar == ScalarType::F32 { decorations(varying.interpolation) } else { vec![Decoration::Flat] };
            let numbers = decorations.into_iter().map(|decoration| decoration as u32);
            VaryingShape {
                scalar,
                components: lanes,
                interpolation: (direction == Direction::Input).then(|| numbers.collect()),
            }
        };
        Some(Self {
            key: varying.key.clone(),
            name: argument.name.clone(),
            per_primitive: matches!(argument.role, Role::MeshData { rate: MeshRate::PerPrimitive, .. }),
            optional: argument.gate.is_some(),
            shape: argument.ty.numeric().filter(|_| !varying.is_interpolant).map(shape),
        })
    }

    pub(super) fn of_key(key: &str) -> Self {
        Self { key: key.to_owned(), name: String::new(), per_primitive: false, optional: false, shape: None }
    }

    /// The names by which a pin can mean it: its key, and the name in that.
    pub fn pin_names(&self) -> impl Iterator<Item = &str> {
        super::name_in(&self.key).into_iter().chain([self.key.as_str()])
    }

    /// The names by which [`Options::per_primitive`](crate::Options::per_primitive) can mean it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.pin_names().chain([self.name.as_str()])
    }
}

impl Signature {
    /// That of a function without varyings.
    pub fn empty(entry: &str, stage: Stage) -> Self {
        Self { entry: entry.to_owned(), stage, varyings: Vec::new(), is_unpacked: false }
    }

    /// Keeps its varyings from sharing locations, which wgpu cannot do. Call it before linking for wgpu.
    pub fn forbid_packing(&mut self) {
        self.is_unpacked = true;
    }

    /// Widens it to cover another build of the same function, such as one with other macros.
    pub fn merge(&mut self, other: &Self) {
        for ours in &mut self.varyings {
            let theirs = other.varying(&ours.key);
            ours.optional |= theirs.is_none_or(|theirs| theirs.optional);
            ours.shape.take_if(|shape| theirs.is_some_and(|theirs| theirs.shape.as_ref() != Some(shape)));
        }
        for theirs in &other.varyings {
            if self.varying(&theirs.key).is_none() {
                self.varyings.push(Declaration { optional: true, ..theirs.clone() });
            }
        }
    }

    /// As much as a module's reflection shows. Each varying keeps a whole location.
    pub fn of_reflection(reflection: &Reflection) -> Self {
        let varyings = reflection.graphics.iter().flat_map(|graphics| &graphics.varyings).map(|varying| Declaration {
            name: varying.name.clone(),
            per_primitive: varying.per_primitive,
            ..Declaration::of_key(&varying.key)
        });
        Self { varyings: varyings.collect(), ..Self::empty(&reflection.entry, reflection.stage) }
    }

    pub(crate) fn of_interface(entry: &str, stage: Stage, interface: &Interface) -> Self {
        let mesh_members = interface.inputs.iter().flat_map(|input| match &input.role {
            Role::Mesh(mesh) => &mesh.members[..],
            _ => &[],
        });
        let inputs = interface.inputs.iter().filter_map(|input| Declaration::of_argument(input, Direction::Input));
        let outputs = interface.outputs.iter().chain(mesh_members);
        let outputs = outputs.filter_map(|output| Declaration::of_argument(output, Direction::Output));
        Self { varyings: inputs.chain(outputs).collect(), ..Self::empty(entry, stage) }
    }

    /// Whether its varyings are outputs.
    pub fn gives(&self) -> bool {
        self.stage != Stage::Fragment
    }

    /// Its varying with this key.
    pub fn varying(&self, key: &str) -> Option<&Declaration> {
        self.varyings.iter().find(|varying| varying.key == key)
    }

    /// Notes that those inputs of a fragment function that have one of these names come once for each primitive.
    pub fn mark_per_primitive(&mut self, names: &[String]) {
        if !self.gives() {
            for input in &mut self.varyings {
                let is_named = input.names().any(|name| names.iter().any(|listed| listed == name));
                input.per_primitive |= is_named;
            }
        }
    }

    /// The keys for a fragment function's [`Options::per_primitive`](crate::Options::per_primitive), if it may
    /// be drawn after any of `producers`. Vulkan wants them marked on both sides, but Metal marks only the mesh.
    ///
    /// It is an error if the producers disagree on an input that is not [marked](Self::mark_per_primitive).
    pub fn per_primitive_inputs(&self, producers: &[&Self]) -> Result<Vec<String>> {
        let gives_all = |producer: &&Self| self.varyings.iter().all(|input| producer.varying(&input.key).is_some());
        let complete: Vec<&Self> = producers.iter().copied().filter(gives_all).collect();
        // An input that is never read needs no output, so a partner may lack some.
        let partners = if complete.is_empty() { producers } else { &complete };
        let mut keys = Vec::new();
        for input in self.varyings.iter().filter(|_| !self.gives()) {
            let giver = |per_primitive: bool| {
                let gives_so = |output: &Declaration| output.per_primitive == per_primitive;
                partners.iter().find(|partner| partner.varying(&input.key).is_some_and(gives_so))
            };
            match (input.per_primitive, giver(true), giver(false)) {
                (true, ..) | (false, Some(_), None) => keys.push(input.key.clone()),
                (false, None, _) => {}
                (false, Some(mesh), Some(other)) => {
                    let name = &input.name;
                    let mesh = &mesh.entry;
                    let other = &other.entry;
                    let message = format!(
                        "`{mesh}` gives the varying `{name}` for each primitive and `{other}` for each vertex, \
                         and one module cannot read both"
                    );
                    return Err(Error::bad_option(message).in_function(&self.entry));
                }
            }
        }
        Ok(keys)
    }
}
